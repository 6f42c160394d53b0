//! A stand-in for an Agones sidecar and the cluster behind it, on loopback. Like the real one it answers a change at
//! once and stores it later, repeats its events, writes int64s as strings, and refuses a count that is out of range.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Default)]
pub struct Cluster {
    pub state: &'static str,
    pub count: i64,
    pub capacity: i64,
    pub has_no_counter: bool,
    pub is_overflowing: bool,
    pub certificate_hashes: Option<String>,
    allocations: u32,
    queued: Queued,
    /// Whether it hangs up on every request.
    pub is_down: bool,
    /// Whether changes stay in the queue.
    pub is_slow: bool,
    /// Whether each coming change is applied, before its answer is lost.
    pub lost_answers: Vec<bool>,
    /// This is sent in place of the GameServer.
    pub nonsense: Option<String>,
    /// The changes that were applied, and "out of range" for each that was refused.
    pub changes: Vec<String>,
    pub hang_ups: usize,
    pub healths: usize,
    pub looks: usize,
    pub watches: Vec<TcpStream>,
    published: String,
}

#[derive(Clone, Copy, Default)]
struct Queued {
    state: Option<&'static str>,
    difference: i64,
    capacity: Option<i64>,
}

impl Cluster {
    /// Allocates as `docker/agones/allocation.yaml` does, but ignores the label. Returns whether the server was chosen.
    pub fn allocate(&mut self) -> bool {
        let is_chosen =
            matches!(self.state, "Ready" | "Allocated") && (self.has_no_counter || self.count < self.capacity);
        if is_chosen {
            (self.state, self.count, self.allocations) = ("Allocated", self.count + 1, self.allocations + 1);
        }
        is_chosen
    }

    fn game_server(&self) -> Value {
        let mut server = json!({
            "object_meta": { "name": "ledger-a", "generation": "7", "labels": {}, "annotations": {} },
            "spec": { "health": { "period_seconds": 5 } },
            "status": { "state": self.state, "players": null, "counters": {} },
        });
        if !self.has_no_counter {
            server["status"]["counters"]["rooms"] = counter((self.count, self.capacity));
        }
        if self.is_overflowing {
            server["object_meta"]["labels"]["ledger/drain"] = "true".into();
        }
        if self.allocations > 0 {
            server["object_meta"]["annotations"]["agones.dev/last-allocated"] = self.allocations.to_string().into();
        }
        if let Some(hashes) = &self.certificate_hashes {
            server["object_meta"]["annotations"]["agones.dev/sdk-certificate-hashes"] = hashes.as_str().into();
        }
        server
    }

    fn projected(&self) -> (i64, i64) {
        let capacity = self.queued.capacity.unwrap_or(self.capacity);
        ((self.count + self.queued.difference).clamp(0, capacity), capacity)
    }

    fn store_and_publish(&mut self) {
        if !self.is_slow {
            (self.count, self.capacity) = self.projected();
            let state = std::mem::take(&mut self.queued).state;
            self.allocations += u32::from(state == Some("Allocated"));
            self.state = state.unwrap_or(self.state);
        }
        let line = format!("{}\n", json!({ "result": self.game_server() }));
        if std::mem::replace(&mut self.published, line.clone()) != line {
            self.watches.retain_mut(|watch| send_in_pieces(watch, &line.repeat(2)).is_ok());
        }
    }

    fn change(&mut self, route: &str, body: &Value) -> (u16, Value) {
        let number = |name| body[name].as_str().map(|text| text.parse::<i64>().unwrap());
        let (mut queued, mut change) = (self.queued, route.replace("POST /", ""));
        match (route, number("capacity"), number("countDiff")) {
            ("POST /ready", ..) => queued.state = Some("Ready"),
            ("POST /allocate", ..) => queued.state = Some("Allocated"),
            ("POST /shutdown", ..) => queued.state = Some("Shutdown"),
            ("PATCH /v1beta1/counters/rooms", Some(capacity @ 0..), None) => {
                (queued.capacity, change) = (Some(capacity), format!("capacity {capacity}"));
            }
            ("PATCH /v1beta1/counters/rooms", None, Some(difference)) if difference != 0 => {
                (queued.difference, change) = (queued.difference + difference, format!("{difference:+}"));
                if !(0..=self.projected().1).contains(&(self.count + queued.difference)) {
                    self.changes.push("out of range".into());
                    return (500, json!({ "code": 2, "message": "out of range" }));
                }
            }
            _ => panic!("a sidecar does not take {route} {body}"),
        }
        self.queued = queued;
        self.changes.push(change);
        (200, json!({}))
    }

    /// Returns `None` to hang up.
    fn answer(&mut self, route: &str, body: &Value) -> Option<(u16, String)> {
        let (status, body) = match route {
            "GET /gameserver" => {
                self.looks += 1;
                return Some((200, self.nonsense.clone().unwrap_or_else(|| self.game_server().to_string())));
            }
            "GET /v1beta1/counters/rooms" => (200, counter(self.projected())),
            "PUT /metadata/annotation" if body["key"] == "certificate-hashes" => {
                self.certificate_hashes = body["value"].as_str().map(String::from);
                (200, json!({}))
            }
            "POST /health" => {
                self.healths += 1;
                (200, json!({}))
            }
            _ => match self.lost_answers.pop() {
                Some(is_applied) => return is_applied.then(|| self.change(route, body)).and(None),
                None => self.change(route, body),
            },
        };
        Some((status, body.to_string()))
    }
}

fn counter((count, capacity): (i64, i64)) -> Value {
    json!({ "count": count.to_string(), "capacity": capacity.to_string() })
}

fn send_in_pieces(watch: &mut TcpStream, text: &str) -> io::Result<()> {
    let chunk = |piece: &[u8]| [format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat();
    text.as_bytes().chunks(61).try_for_each(|piece| watch.write_all(&chunk(piece)))
}

pub struct Sidecar {
    pub port: u16,
    cluster: Arc<Mutex<Cluster>>,
}

impl Sidecar {
    /// Starts the sidecar of a pod that has just been scheduled, with a capacity of three rooms.
    pub fn start(adjust: impl FnOnce(&mut Cluster)) -> Self {
        let mut cluster = Cluster { state: "Scheduled", capacity: 3, ..Cluster::default() };
        adjust(&mut cluster);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let sidecar = Self { port: listener.local_addr().unwrap().port(), cluster: Arc::new(Mutex::new(cluster)) };
        let cluster = Arc::downgrade(&sidecar.cluster);
        thread::spawn(move || run(&listener, &cluster));
        sidecar
    }

    pub fn cluster(&self) -> MutexGuard<'_, Cluster> {
        self.cluster.lock().unwrap()
    }

    pub async fn until(&self, holds: impl Fn(&Cluster) -> bool) {
        let waiting = async {
            while !holds(&self.cluster()) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let has_happened = tokio::time::timeout(Duration::from_secs(120), waiting).await.is_ok();
        assert!(has_happened, "it never happened, after {:?}", self.cluster().changes);
    }

    /// Waits until the server has been through a whole round with things as they now are.
    pub async fn until_seen(&self) {
        let looks = self.cluster().looks;
        while self.cluster().looks < looks + 5 {
            self.cluster().published.clear();
            self.until(|cluster| !cluster.published.is_empty()).await;
        }
    }
}

fn run(listener: &TcpListener, cluster: &Weak<Mutex<Cluster>>) {
    while let Some(cluster) = cluster.upgrade() {
        while let Ok((stream, _)) = listener.accept() {
            serve(stream, &cluster).ok();
        }
        cluster.lock().unwrap().store_and_publish();
        thread::sleep(Duration::from_millis(5));
    }
}

fn serve(mut stream: TcpStream, cluster: &Mutex<Cluster>) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some((route, _)) = head.first().and_then(|line| line.rsplit_once(' ')) else { return Ok(()) };
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let mut cluster = cluster.lock().unwrap();
    if cluster.is_down {
        cluster.hang_ups += 1;
    } else if route == "GET /watch/gameserver" {
        stream.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
        cluster.watches.push(stream);
        cluster.published.clear();
    } else if let Some((status, body)) = cluster.answer(route, &serde_json::from_slice(&body).unwrap_or_default()) {
        drop(cluster);
        let head = format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
        stream.write_all((head + &body).as_bytes())?;
    }
    Ok(())
}
