//! Trino's protocol: a statement is posted, and its answer is then fetched page by page.

#[cfg(test)]
mod tests;

use std::error::Error as _;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Certificate, Method, RequestBuilder, StatusCode, redirect};
use serde::Deserialize;
use url::Url;

use super::errors::{Failure, QueryError};
use super::settings::{Login, Settings};
use super::values;
use crate::Error;
use crate::driver::{Rows, misconfigured};
use crate::interrupt::sleep;

/// A request that a gateway or the network fails is sent this many times, each after twice as long a pause.
const ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub settings: Settings,
    /// The statement that is running has its next page here.
    next: Option<Url>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Page {
    id: String,
    next_uri: Option<String>,
    columns: Vec<Described>,
    data: Vec<Vec<serde_json::Value>>,
    error: Option<QueryError>,
    update_count: Option<u64>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Described {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
}

#[derive(Default)]
pub struct Answer {
    pub id: String,
    pub columns: Vec<Described>,
    pub rows: Rows,
    /// A statement that writes has changed this many rows.
    pub changed: u64,
}

/// How Trino brings the rows of a join together.
#[derive(Clone, Copy)]
pub enum Joins {
    /// Each side is spread over the nodes. Trino 434 cannot schedule some other joins with a union, which a staged table is.
    Partitioned,
    /// Every node gets all rows of the second side, and the first side stays where it is read.
    Broadcast,
}

impl Client {
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let mut headers = HeaderMap::new();
        let fixed = [
            ("time-zone", "UTC"),
            ("language", "en-US"),
            ("source", "crono"),
            ("client-capabilities", "PARAMETRIC_DATETIME"),
        ];
        for (name, value) in fixed.into_iter().chain([("user", &*settings.user), ("catalog", &*settings.catalog)]) {
            let header = format!("x-trino-{name}")
                .parse::<reqwest::header::HeaderName>()
                .ok()
                .zip(HeaderValue::from_str(value).ok());
            let (name, value) = header
                .ok_or_else(|| misconfigured(format!("the {name} has a control character"), "correct the URL"))?;
            headers.insert(name, value);
        }
        // A redirect or a proxy could take the login to another host.
        let mut builder =
            (reqwest::Client::builder().default_headers(headers).redirect(redirect::Policy::none()).no_proxy())
                .connect_timeout(Duration::from_secs(15))
                .read_timeout(Duration::from_secs(120));
        if let Some(path) = &settings.issuer {
            let issuers = std::fs::read(path).ok().and_then(|text| Certificate::from_pem_bundle(&text).ok());
            let unusable = || {
                misconfigured(
                    "the file in `sslrootcert` holds no certificate",
                    "name a PEM file with the issuer's certificate",
                )
            };
            builder = builder.tls_certs_only(issuers.filter(|it| !it.is_empty()).ok_or_else(unusable)?);
        }
        let http = builder.build().map_err(|error| {
            misconfigured(format!("HTTPS cannot be set up: {}", causes(error)), "name the issuer in `sslrootcert`")
        })?;
        Ok(Self { http, settings, next: None })
    }

    pub async fn run(&mut self, sql: &str) -> Result<Answer, Failure> {
        self.run_with(sql, Joins::Partitioned).await
    }

    pub async fn run_with(&mut self, sql: &str, joins: Joins) -> Result<Answer, Failure> {
        let posted = self.post(sql, joins).await?;
        self.finish(posted).await
    }

    /// Trino names the statement, and runs nothing until its next page is asked for.
    pub async fn post(&mut self, sql: &str, joins: Joins) -> Result<Answer, Failure> {
        self.cancel().await;
        let (mut url, mut answer) = (self.settings.coordinator.clone(), Answer::default());
        url.set_path("/v1/statement");
        let catalog = &self.settings.catalog;
        let joins = match joins {
            Joins::Partitioned => "join_distribution_type=PARTITIONED".to_owned(),
            // The sides are already in their order, so Trino need not read the tables' statistics.
            Joins::Broadcast => format!("join_distribution_type=BROADCAST,{catalog}.statistics_enabled=false"),
        };
        // Trino 434's dynamic filter for `IS NOT DISTINCT FROM` drops every row if one side has only NULLs, so a `MERGE` would
        // keep the old rows. Extended statistics would cost each work table a second commit. Each node writes the rows that
        // it has, which spares sending them to a writer.
        let session = format!(
            "{joins},enable_dynamic_filtering=false,{catalog}.collect_extended_statistics_on_write=false,\
             scale_writers=false,task_scale_writers_enabled=false,redistribute_writes=false"
        );
        let complete = |request: RequestBuilder| request.header("x-trino-session", &session).body(sql.to_owned());
        let page = self.request(Method::POST, url, complete).await?;
        self.take(page, &mut answer).map(|()| answer)
    }

    pub async fn finish(&mut self, mut answer: Answer) -> Result<Answer, Failure> {
        while self.advance(&mut answer).await? {}
        Ok(answer)
    }

    /// Adds the next page to the answer. Returns false if there was none.
    pub async fn advance(&mut self, answer: &mut Answer) -> Result<bool, Failure> {
        let Some(url) = self.next.clone() else { return Ok(false) };
        let page = self.request(Method::GET, url, |request| request).await?;
        self.take(page, answer).map(|()| true)
    }

    /// Stops the statement that is running, if there is one. Trino also stops one that nobody asks about.
    pub async fn cancel(&mut self) {
        if let Some(url) = self.next.take() {
            drop(self.prepared(Method::DELETE, url).timeout(Duration::from_secs(5)).send().await);
        }
    }

    fn take(&mut self, page: Page, answer: &mut Answer) -> Result<(), Failure> {
        self.next = None;
        if let Some(error) = page.error {
            return Err(Failure::Refused(error));
        }
        if let Some(next) = page.next_uri {
            let next = Url::parse(&next).ok().filter(|next| next.origin() == self.settings.coordinator.origin());
            self.next =
                Some(next.ok_or_else(|| {
                    Failure::Unexpected("its next page is at another address than the URL's".to_owned())
                })?);
        }
        if !page.columns.is_empty() {
            answer.columns = page.columns;
        }
        (answer.id, answer.changed) = (page.id, page.update_count.unwrap_or(answer.changed));
        for row in page.data {
            let values = row.into_iter().zip(&answer.columns).map(|(cell, column)| values::read(cell, &column.ty));
            let row = values
                .collect::<Option<_>>()
                .ok_or_else(|| Failure::Unexpected("a value is not of its column's type".to_owned()))?;
            answer.rows.push(row);
        }
        Ok(())
    }

    fn prepared(&self, method: Method, url: Url) -> RequestBuilder {
        let request = self.http.request(method, url);
        match &self.settings.login {
            Login::NameAlone => request,
            Login::Password(password) => request.basic_auth(&self.settings.user, Some(password)),
            Login::Token(token) => request.bearer_auth(token),
        }
    }

    /// A request can be repeated, since a statement that was posted twice runs only for the one whose pages are fetched.
    async fn request(
        &self,
        method: Method,
        url: Url,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Page, Failure> {
        let mut attempt = 0;
        loop {
            let (cause, asked) = match self.send(complete(self.prepared(method.clone(), url.clone()))).await {
                Ok(Reply::Page(page)) => return Ok(*page),
                Ok(Reply::Busy(status, asked)) => (format!("it answered {status}"), asked),
                Ok(Reply::Other(status)) if method == Method::GET && [404, 410].contains(&status.as_u16()) => {
                    return Err(Failure::Unreachable("it no longer knows the statement".to_owned()));
                }
                Ok(Reply::Other(status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN))) => {
                    return Err(Failure::Denied(status));
                }
                Ok(Reply::Other(status)) => return Err(Failure::Unexpected(format!("it answered {status}"))),
                Ok(Reply::Garbled) => return Err(Failure::Unexpected("its answer is not one of Trino's".to_owned())),
                Err(error) if is_about_tls(&error) || error.is_builder() => {
                    return Err(Failure::Unexpected(causes(error)));
                }
                Err(error) => (causes(error), None),
            };
            attempt += 1;
            if attempt == ATTEMPTS {
                return Err(Failure::Unreachable(cause));
            }
            sleep(asked.unwrap_or(FIRST_PAUSE * 2_u32.pow(attempt - 1)).min(LONGEST_PAUSE)).await;
        }
    }

    async fn send(&self, request: RequestBuilder) -> reqwest::Result<Reply> {
        let response = request.send().await?;
        let asked = response.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        Ok(match response.status().as_u16() {
            200 => match serde_json::from_slice::<Page>(&response.bytes().await?) {
                Ok(page) if !page.id.is_empty() => Reply::Page(Box::new(page)),
                _ => Reply::Garbled,
            },
            429 | 502..=504 => Reply::Busy(response.status(), asked.map(Duration::from_secs)),
            _ => Reply::Other(response.status()),
        })
    }
}

enum Reply {
    Page(Box<Page>),
    /// The server may say how long to wait.
    Busy(StatusCode, Option<Duration>),
    Other(StatusCode),
    Garbled,
}

/// The TLS library reports a bad certificate, and a server that speaks no TLS, as invalid data.
fn is_about_tls(error: &reqwest::Error) -> bool {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    let inner = |error: &'_ std::io::Error| error.get_ref()?.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
    let mut failures = causes.filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    error.is_connect() && failures.any(|it| inner(it).unwrap_or(it.kind()) == std::io::ErrorKind::InvalidData)
}

/// The innermost cause says the most. The address of a page is left out, since it lets anyone read that page.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
