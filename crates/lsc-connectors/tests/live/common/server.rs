//! An HTTP server on this machine that records what it is sent, and can fail as a real one does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use serde_json::Value;

/// It stops when it is dropped.
pub struct Server {
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
    /// Each connection whose request has not been read yet holds a clone.
    reading: Arc<()>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As it was sent, without the query.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The bytes of the request line and the headers.
    pub head_size: usize,
    pub body: String,
}

#[derive(Clone, Debug)]
pub enum Response {
    Whole {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    /// A 200 that lets the client keep the connection, which is closed between two waits at the barrier.
    ClosedUnsaid(String, Arc<Barrier>),
    /// Starts a 200, and closes the connection within its body.
    Cut,
    /// Closes the connection without a word.
    HangUp,
    /// Says nothing until the client gives up.
    Silence,
}

impl Server {
    /// `answer` gets one request at a time.
    pub fn start(answer: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let answer = Mutex::new(answer);
        Self::start_concurrent(move |request| answer.lock().unwrap()(request))
    }

    /// `answer` gets each request as it comes, on a thread of its own.
    pub fn start_concurrent(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = Self {
            url: format!("http://{address}"),
            address,
            requests: Arc::default(),
            stopped: Arc::default(),
            reading: Arc::default(),
        };
        let (answer, requests, stopped) = (Arc::new(answer), server.requests.clone(), server.stopped.clone());
        let reading = Arc::downgrade(&server.reading);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (answer, requests, reading) = (answer.clone(), requests.clone(), reading.upgrade());
                thread::spawn(move || {
                    let Some(request) = Request::read(&stream) else { return };
                    requests.lock().unwrap().push(request.clone());
                    drop(reading);
                    let response = answer(&request);
                    // A client may hang up first.
                    let _ = response.send(&stream);
                });
            }
        });
        server
    }

    /// Returns once it has read each request of a client that has gone.
    pub fn finish_reading(&self) {
        let mut last = TcpStream::connect(self.address).unwrap();
        last.shutdown(std::net::Shutdown::Write).and_then(|()| last.read_to_end(&mut Vec::new())).unwrap();
        while Arc::strong_count(&self.reading) > 1 {
            thread::yield_now();
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut words = head.first()?.split(' ');
        let (method, target) = (words.next()?, words.next()?);
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
        let headers: BTreeMap<_, _> =
            headers.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect();
        let mut body = String::new();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        reader.take(length).read_to_string(&mut body).ok().filter(|read| *read as u64 == length)?;
        let head_size = head.iter().map(|line| line.len() + 2).sum();
        Some(Self { method: method.into(), path: path.into(), query: pairs(query), headers, head_size, body })
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn form(&self) -> BTreeMap<String, String> {
        pairs(&self.body)
    }
}

impl Response {
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::text(status, body).with_header("Content-Type", "application/json")
    }

    pub fn text(status: u16, body: impl ToString) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.to_string() }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name.into(), value.into()));
        }
        self
    }

    fn send(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        match self {
            Self::Whole { status, headers, body } => {
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let framing = format!("Content-Length: {}\r\nConnection: close", body.len());
                stream.write_all(format!("HTTP/1.1 {status} Status\r\n{headers}{framing}\r\n\r\n{body}").as_bytes())
            }
            Self::ClosedUnsaid(body, barrier) => {
                stream
                    .write_all(format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
                barrier.wait();
                stream.shutdown(std::net::Shutdown::Both).map(|()| _ = barrier.wait())
            }
            Self::Cut => stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{\""),
            Self::HangUp => Ok(()),
            Self::Silence => stream.read_to_end(&mut Vec::new()).map(drop),
        }
    }
}

pub fn pairs(encoded: &str) -> BTreeMap<String, String> {
    let decoded =
        |text: &str| percent_encoding::percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    encoded
        .split('&')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (decoded(name), decoded(value)))
        .collect()
}
