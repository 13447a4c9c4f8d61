//! Stands between a client and a server on this machine, as a router does that may forget its connections.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

const SILENCE: u32 = u32::MAX;

pub struct Relay {
    pub address: String,
    /// Only connections from the latest era are carried.
    era: Arc<AtomicU32>,
}

impl Relay {
    pub fn to(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { address: listener.local_addr().unwrap().to_string(), era: Arc::default() };
        let (server, era) = (server.to_owned(), relay.era.clone());
        std::thread::spawn(move || {
            // The server must not learn that a silenced client has gone.
            let mut kept_open = Vec::new();
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(&server).unwrap();
                carry(&client, &server, &era);
                carry(&server, &client, &era);
                kept_open.push(server);
            }
        });
        relay
    }

    pub fn silence_open_connections(&self) {
        self.era.fetch_add(1, Ordering::SeqCst);
    }

    /// And those that are made later.
    pub fn silence_all_connections(&self) {
        self.era.store(SILENCE, Ordering::SeqCst);
    }
}

fn carry(from: &TcpStream, to: &TcpStream, era: &Arc<AtomicU32>) {
    let (mut from, mut to, era) = (from.try_clone().unwrap(), to.try_clone().unwrap(), era.clone());
    let (opened_in, mut bytes) = (era.load(Ordering::SeqCst), [0; 8192]);
    std::thread::spawn(move || {
        while let Ok(count @ 1..) = from.read(&mut bytes) {
            if era.load(Ordering::SeqCst) == opened_in && opened_in != SILENCE {
                _ = to.write_all(&bytes[..count]);
            }
        }
    });
}
