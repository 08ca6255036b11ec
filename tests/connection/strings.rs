//! URLs and ADO.NET strings. `PORT` stands for the mock's port.

use crono::{Error, Warehouse};

use crate::mock::{Login, Mock};
use crate::{PASSWORD, refusal};

async fn login_for(connection_string: &str) -> Login {
    let mock = Mock::accepting().await;
    Warehouse::connect(&connection_string.replace("PORT", &mock.port.to_string())).await.unwrap();
    mock.logins().remove(0)
}

fn login(user: &str, password: &str, database: &str, application: &str) -> Login {
    Login { user: user.into(), password: password.into(), database: database.into(), application: application.into() }
}

#[tokio::test]
async fn url_parts_are_percent_decoded() {
    let url =
        "sqlserver://et%40l:p%2F%3F%23%25@127.0.0.1:PORT/Sales%20DW?encrypt=danger_plaintext&application_name=a%26b";
    assert_eq!(login_for(url).await, login("et@l", "p/?#%", "Sales DW", "a&b"));
}

#[tokio::test]
async fn url_takes_other_characters_as_they_are() {
    let url = r"mssql://josé:añ@:;+=\€🔑@127.0.0.1:PORT/Almacén?encrypt=danger_plaintext";
    assert_eq!(login_for(url).await, login("josé", r"añ@:;+=\€🔑", "Almacén", "crono"));
}

#[tokio::test]
async fn string_copied_from_azure_is_accepted() {
    let text = "Server=tcp:127.0.0.1,PORT;Initial Catalog=Almacén;Persist Security Info=False;User ID=etl;\
        Password=añ€:x=1;MultipleActiveResultSets=False;Encrypt=DANGER_PLAINTEXT;TrustServerCertificate=False;\
        Connection Timeout=30;Application Name=Nightly loads;";
    assert_eq!(login_for(text).await, login("etl", "añ€:x=1", "Almacén", "Nightly loads"));
}

#[tokio::test]
async fn quoted_passwords_arrive_whole() {
    let passwords =
        [("'a;''b'", "a;'b"), (r#"" a;""b ""#, r#" a;"b "#), ("{a;}}b}", "a;}b"), ("a'b", "a'b"), ("pwd=1", "pwd=1")];
    for (written, meant) in passwords {
        let text = format!("data source = 127.0.0.1,PORT ; uid=etl; pwd = {written} ;encrypt=danger_plaintext");
        assert_eq!(login_for(&text).await, login("etl", meant, "", "crono"));
    }
}

#[tokio::test]
async fn port_beside_an_instance_is_the_servers_own() {
    for text in [
        r"Server=127.0.0.1\SALES,PORT;User=etl;Password=x;Encrypt=danger_plaintext",
        r"sqlserver://etl:x@127.0.0.1\SALES:PORT?encrypt=danger_plaintext",
    ] {
        assert_eq!(login_for(text).await, login("etl", "x", "", "crono"));
    }
}

#[tokio::test]
async fn wrong_strings_are_refused_before_connecting() {
    let mock = Mock::accepting().await;
    let cases = [
        ("", "names no engine"),
        ("s3cret", "names no engine"),
        ("oracle://etl:s3cret@127.0.0.1:PORT", "names no engine"),
        ("sqlserver://etl:a/s3cret@127.0.0.1:PORT", "%2F"),
        ("sqlserver://etl:a#s3cret@127.0.0.1:PORT", "%23"),
        ("sqlserver://etl:%FFs3cret@127.0.0.1:PORT", "%25"),
        ("sqlserver://127.0.0.1:PORT?password=s3cret", "names no user"),
        ("sqlserver://etl:x@127.0.0.1:PORT/dwh;password=s3cret", "malformed"),
        ("sqlserver://etl:x@127.0.0.1:PORT?s3cret", "the settings are"),
        ("sqlserver://etl:x@127.0.0.1:PORT?encrypt=s3cret", "`encrypt` takes"),
        ("sqlserver://etl:s3cret@127.0.0.1:PORT?packet_size=1", "512 to 32767"),
        ("sqlserver://etl:s3cret@127.0.0.1:PORT?connect_timeout=soon", "whole number"),
        ("sqlserver://etl:s3cret@127.0.0.1:PORT?trust_server_certificate=true&ca_certificate=ca.pem", "contradict"),
        ("Server=,PORT;User=etl;Password=s3cret", "names no server"),
        ("Server=np:127.0.0.1,PORT;User=etl;Password=s3cret", "only TCP"),
        ("Server=127.0.0.1,PORT;User=etl;Password='s3cret", "malformed"),
        ("Server=127.0.0.1,PORT;User=etl;Password=a;s3cret", "in quotes"),
        ("Server=127.0.0.1,PORT;User=etl;Password=a;s3cret=b", "setting 4"),
        ("Server=127.0.0.1,PORT;User=etl Password=s3cret", "separate the settings"),
        ("Server=127.0.0.1,PORT;Password=s3cret;Authentication=Active Directory Password", "connect_with"),
    ];
    for (text, expected) in cases {
        let error = refusal(&text.replace("PORT", &mock.port.to_string())).await;
        assert!(matches!(error, Error::Configuration { .. }), "{text}: {error}");
        assert!(error.to_string().contains(expected), "{text}: {error}");
    }
    assert_eq!(mock.logins(), []);
}

#[tokio::test]
async fn debug_output_hides_the_password() {
    let mock = Mock::accepting().await;
    let shown = format!("{:#?}", Warehouse::connect(&mock.url()).await.unwrap());
    assert!(shown.contains("SqlServer") && !shown.contains(PASSWORD), "{shown}");
}
