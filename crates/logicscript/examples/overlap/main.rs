//! The library's part of `bench/overlap`.
//!
//! `overlap live SCRIPT INPUTS` runs a script on the connectors and models of `lsc.toml`, and prints its value.
//! `overlap example FOLDER` times a dry run of an example app on a slow host, and prints its seconds without and with
//! overlapping.

#![allow(clippy::print_stdout, reason = "an example")]

use std::any::Any;
use std::collections::HashMap;
use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use logicscript::host::{CallError, ModelReply, ModelRequest, Page, PageRequest, ToolCall, ToolReply};
use logicscript::project::{Config, Fixtures, Live};
use logicscript::{Answer, Host, Json, Limits, Number, Outcome, Request, RequestKind, Script};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Fixtures answer in the order of their lists. So this host keeps their reply to each call, and gives it in any order.
#[derive(Clone)]
struct Slow {
    fixtures: Fixtures,
    replies: Arc<Mutex<HashMap<String, Box<dyn Any + Send>>>>,
    delay: Duration,
}

impl Slow {
    fn reply<T: Clone + Send + 'static>(
        &mut self,
        call: impl Debug,
        first: impl FnOnce(&mut Fixtures) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        std::thread::sleep(self.delay);
        let mut replies = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        let reply = replies.entry(format!("{call:?}")).or_insert_with(|| Box::new(first(&mut self.fixtures)));
        reply.downcast_ref().cloned().unwrap_or_else(|| Err(CallError::Unavailable("no reply of this kind".into())))
    }
}

impl Host for Slow {
    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        self.reply(call, |fixtures| fixtures.call_tool(call))
    }

    fn fetch_page(&mut self, request: PageRequest<'_>) -> Result<Page, CallError> {
        self.reply(request, |fixtures| fixtures.fetch_page(request))
    }

    fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        self.reply(request, |fixtures| fixtures.ask_model(request))
    }

    fn most_cost(&self, _: ModelRequest<'_>) -> Option<Number> {
        "0.05".parse().ok()
    }

    fn ask_person(&mut self, request: &Request) -> Option<Answer> {
        self.fixtures.ask_person(request).or_else(|| (request.kind() == RequestKind::Choose).then(|| Answer::choose(0)))
    }
}

fn main() -> Fallible<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [mode, script, inputs] if mode == "live" => live(script, inputs),
        [mode, folder] if mode == "example" => example(Path::new(folder)),
        _ => Err("usage: overlap live SCRIPT INPUTS, or overlap example FOLDER".into()),
    }
}

fn live(path: &str, inputs: &str) -> Fallible<()> {
    let config = Config::load("lsc.toml")?;
    let mut host = Live::connect(&config, config.connectors())?;
    let script = Script::compile(path, &std::fs::read_to_string(path)?, host.catalog())?;
    let inputs: Json = std::fs::read_to_string(inputs)?.parse()?;
    let run = script.run().inputs(&inputs).limits(Limits::default().ai_calls(2_000).connector_calls(2_000)).start()?;
    let output = run.drive(&mut host)?.done().ok_or("the script asks a person")?;
    println!("{{\"value\": {}}}", output.value());
    Ok(())
}

fn example(folder: &Path) -> Fallible<()> {
    let name = folder.file_name().ok_or("the folder has no name")?.to_string_lossy();
    let fixtures = Fixtures::load(folder.join("fixtures.json"), &Config::default())?;
    let source = std::fs::read_to_string(folder.join(name.replace('-', "_")).with_extension("py"))?;
    let script = Script::compile(&name, &source, fixtures.catalog())?;
    let inputs: Json = std::fs::read_to_string(folder.join("inputs.json")).as_deref().unwrap_or("{}").parse()?;
    let time = |host: &mut dyn Host| -> Fallible<_> {
        let began = Instant::now();
        let usage = match script.run().inputs(&inputs).now_of(&fixtures).dry_run(true).start()?.drive(host)? {
            Outcome::Done(output) => output.history().usage(),
            Outcome::Waiting(waiting) => waiting.history().usage(),
        };
        Ok((began.elapsed().as_secs_f64(), usage))
    };
    let host = Slow { fixtures: fixtures.clone(), replies: Arc::default(), delay: Duration::from_millis(300) };
    let ((serial, usage), (overlapping, same)) = (time(&mut host.clone())?, time(&mut host.with_concurrency(8))?);
    if usage != same {
        return Err(format!("{name} used {same:?} in place of {usage:?}").into());
    }
    println!("[{serial}, {overlapping}]");
    Ok(())
}
