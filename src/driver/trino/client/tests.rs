//! The client against a server that gives prepared answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use super::*;

const SECOND_PAGE: &str =
    r#"{"id": "q", "nextUri": "HERE/2", "columns": [{"name": "a", "type": "integer"}], "data": [[1]]}"#;

/// Returns a client, and a server that ends with the method and the path of each request that it has answered.
fn served(answers: &'static [(u16, &str)]) -> (Client, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let answer = move |(status, body): &(u16, &str)| {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head = Vec::from_iter(stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
        let body = body.replace("HERE", &format!("http://{address}"));
        let headers = format!("Retry-After: 0\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(stream.get_mut(), "HTTP/1.1 {status} \r\n{headers}\r\n\r\n{body}").unwrap();
        head[0].trim_end_matches(" HTTP/1.1").to_owned()
    };
    let settings = Settings::read(&format!("trino://user@{address}/lake?sslmode=disable")).unwrap();
    (Client::new(settings).unwrap(), thread::spawn(move || answers.iter().map(answer).collect()))
}

#[tokio::test]
async fn every_page_is_read_once_in_spite_of_busy_answers() {
    let (mut client, server) =
        served(&[(503, ""), (200, SECOND_PAGE), (429, ""), (502, ""), (200, r#"{"id": "q", "data": [[2], [3]]}"#)]);
    let rows = client.run("SELECT a").await.unwrap().rows;
    assert_eq!(Vec::from_iter(rows.concat().iter().map(ToString::to_string)), ["1", "2", "3"]);
    assert_eq!(server.join().unwrap(), ["POST /v1/statement", "POST /v1/statement", "GET /2", "GET /2", "GET /2"]);
}

#[tokio::test]
async fn an_error_on_a_later_page_fails_the_statement() {
    const FAILED: &str = r#"{"id": "q", "error": {"errorName": "DIVISION_BY_ZERO", "errorType": "USER_ERROR"}}"#;
    let (mut client, _) = served(&[(200, SECOND_PAGE), (200, FAILED)]);
    assert!(client.run("SELECT a").await.is_err_and(|failure| failure.is(&["DIVISION_BY_ZERO"])));
}

#[tokio::test]
async fn an_unfinished_statement_is_cancelled() {
    let (mut client, server) = served(&[(200, SECOND_PAGE), (204, "")]);
    client.post("SELECT a", Joins::Partitioned).await.unwrap();
    client.cancel().await;
    assert_eq!(server.join().unwrap(), ["POST /v1/statement", "DELETE /2"]);
}

#[tokio::test]
async fn an_answer_that_breaks_the_protocol_is_not_followed() {
    let elsewhere = &[(200, r#"{"id": "q", "nextUri": "data:text/plain,2"}"#)];
    for answers in [elsewhere, &[(200, "<html>")], &[(302, "")]] {
        assert!(
            matches!(served(answers).0.post("SELECT a", Joins::Partitioned).await, Err(Failure::Unexpected(_))),
            "{answers:?}"
        );
    }
    assert!(matches!(served(&[(401, "")]).0.post("SELECT a", Joins::Partitioned).await, Err(Failure::Denied(_))));
}

#[test]
fn a_login_needs_https_and_is_in_no_message() {
    assert_eq!(Settings::read("trino://user:s3cret@host/lake").unwrap().coordinator.scheme(), "https");
    for url in [
        "trino://user:s3cret@host/lake?sslmode=disable",
        "trino://user@host/lake?access_token=s3cret&sslmode=disable",
        "trino://user@host/lake?s3cret=1",
    ] {
        assert!(Settings::read(url).is_err_and(|error| !format!("{error} {error:?}").contains("s3cret")), "{url}");
    }
}
