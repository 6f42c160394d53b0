//! What a browser does: it asks the page's listener, and opens a WebTransport session with its stream.

use std::sync::Arc;

use ledger_client::Client;
use ledger_host::{Config, Host};
use ledger_wire::*;
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::{ClientConfig, Connection, Endpoint, RecvStream, SendStream, rustls};
use serde_json::Value;
use tokio::io::Join;
use web_transport_proto::{
    Capsule, ConnectError, ConnectRequest, ConnectResponse, Frame, Http3CapsuleReader, Settings, StreamUni, VarInt,
};

use crate::support::operator::request;
use crate::support::*;

pub fn with_page(config: &mut Config) {
    config.web.listen = Some(config.listen);
}

pub fn own_origin(host: &Host) -> String {
    format!("http://{}", host.web_address().unwrap())
}

/// Asks as the server's own page would.
pub async fn ask_page(host: &Host, line: &str) -> (u16, Value) {
    let headers = format!("Host: {}\r\nOrigin: {}\r\n", host.web_address().unwrap(), own_origin(host));
    ask_page_with(host, line, &headers).await
}

/// A body that is not JSON is returned as null.
pub async fn ask_page_with(host: &Host, line: &str, headers: &str) -> (u16, Value) {
    let (status, body) = request(host.web_address().unwrap(), line, headers, "").await;
    (status, serde_json::from_str(&body).unwrap_or_default())
}

/// Opens a connection that has chosen HTTP/3 and sent nothing more.
pub async fn dial(host: &Host) -> Connection {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(host.ca_path().unwrap()).unwrap()).unwrap();
    #[allow(deprecated, reason = "ring is the only provider")]
    let mut tls = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    tls.alpn_protocols = vec![b"h3".to_vec()];
    let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
    let endpoint = Endpoint::client("127.0.0.1:0".parse().unwrap()).unwrap();
    with_timeout(endpoint.connect_with(config, host.address(), "localhost").unwrap()).await.unwrap()
}

pub struct Session {
    pub connection: Connection,
    request: SendStream,
    capsules: Http3CapsuleReader<RecvStream>,
    _controls: [SendStream; 2],
}

impl Session {
    pub async fn open(host: &Host) -> Self {
        Self::request(host, "/ledger", Some(&own_origin(host))).await.unwrap()
    }

    /// If the session is refused, the error is the HTTP status.
    pub async fn request(host: &Host, path: &str, origin: Option<&str>) -> Result<Self, u16> {
        let connection = dial(host).await;
        // The control stream need not come first.
        let (mut other, mut control) = (connection.open_uni().await.unwrap(), connection.open_uni().await.unwrap());
        StreamUni::QPACK_ENCODER.0.write(&mut other).await.unwrap();
        let mut settings = Settings::default();
        settings.enable_webtransport(1);
        settings.write(&mut control).await.unwrap();

        let mut connect = ConnectRequest::new(url::Url::parse(&format!("https://localhost{path}")).unwrap());
        connect.headers.extend(origin.map(|origin| (axum::http::header::ORIGIN, origin.parse().unwrap())));
        let (mut request, mut answer) = connection.open_bi().await.unwrap();
        connect.write(&mut request).await.unwrap();
        match with_timeout(ConnectResponse::read(&mut answer)).await {
            Ok(_) => {
                Ok(Self { connection, request, capsules: Http3CapsuleReader::new(answer), _controls: [other, control] })
            }
            Err(ConnectError::WrongStatus(Some(status))) => Err(status.as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub async fn stream(&self) -> Join<RecvStream, SendStream> {
        let (mut send, receive) = self.connection.open_bi().await.unwrap();
        Frame::WEBTRANSPORT.0.write(&mut send).await.unwrap();
        VarInt::from_u64(self.request.id().into()).unwrap().write(&mut send).await.unwrap();
        tokio::io::join(receive, send)
    }

    pub async fn enter(&self, hello: Hello) -> Result<Client, ledger_client::Error> {
        let mut client = Client::over(self.stream().await, hello);
        with_timeout(client.ready()).await.map(|()| client)
    }

    pub async fn close(&mut self, code: CloseCode) {
        let mut capsule = Vec::new();
        Capsule::CloseWebTransportSession { code: code.code(), reason: String::new() }.encode(&mut capsule);
        self.request.write_all(&[&[0, capsule.len() as u8], &capsule[..]].concat()).await.unwrap();
        self.request.finish().unwrap();
    }

    /// Returns the code with which the server ends the session.
    pub async fn closed(&mut self) -> u32 {
        match with_timeout(self.capsules.read()).await {
            Ok(Some(Capsule::CloseWebTransportSession { code, .. })) => code,
            other => panic!("{other:?}"),
        }
    }
}
