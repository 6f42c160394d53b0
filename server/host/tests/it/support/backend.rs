//! A game's backend on loopback, which notes what it is sent.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::routing::post;
use ledger_host::{Config, Host};
use ledger_wire::{Hello, Secret};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::support::data_folder::*;
use crate::support::operator::*;

#[derive(Clone)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub result: Value,
    pub status: u16,
}

#[derive(Clone, Default)]
pub struct Backend(Arc<Mutex<Vec<Received>>>);

impl Backend {
    /// `answer` gives a status from a result, and from how many requests came before it.
    pub async fn start(config: &mut Config, answer: fn(&Value, usize) -> u16) -> Self {
        let (backend, listener) = (Self::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        config.results.url = Some(Secret(format!("http://game:hunter2@{}/results", listener.local_addr().unwrap())));
        config.results.departures_url = Some(Secret(format!("http://{}/departures", listener.local_addr().unwrap())));
        let notes = backend.0.clone();
        let take = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let (result, mut notes) = (serde_json::from_slice(&body).unwrap(), notes.lock().unwrap());
            let status = answer(&result, notes.len());
            notes.push(Received { path: uri.path().into(), headers, body, result, status });
            StatusCode::from_u16(status).unwrap()
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/{kind}", post(take))).into_future());
        backend
    }

    pub fn received(&self) -> Vec<Received> {
        self.0.lock().unwrap().clone()
    }

    pub fn taken(&self) -> Vec<Value> {
        self.received().into_iter().filter(|it| it.status / 100 == 2).map(|it| it.result).collect()
    }

    pub async fn until_taken(&self, count: usize) -> Vec<Value> {
        eventually(|| self.taken().len() >= count).await;
        self.taken()
    }
}

pub async fn win_in(host: &Host, room: &str) {
    let mut ada = enter(host, Hello::join(room, "Ada")).await;
    win(&mut ada).await;
    crate::support::with_timeout(ada.leave()).await;
}

pub async fn results(host: &Host, query: &str) -> Vec<Value> {
    let (status, answer) = admin(host, &format!("GET /admin/results{query}"), "").await;
    assert_eq!(status, 200, "{answer}");
    answer["results"].as_array().unwrap().clone()
}

pub fn each<'a>(results: &'a [Value], field: &str) -> Vec<&'a str> {
    results.iter().map(|result| result[field].as_str().unwrap()).collect()
}
