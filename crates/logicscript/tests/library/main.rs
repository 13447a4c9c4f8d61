//! The library, as an embedder uses it.

#![allow(clippy::unwrap_used, clippy::panic)]

mod guards;
mod hosts;
mod overlap;
mod pauses;
#[cfg(feature = "config")]
mod project;
#[cfg(feature = "reports")]
mod reports;
mod scripts;
mod values;

use logicscript::host::{CallError, ModelReply, ModelRequest, ToolCall, ToolReply};
use logicscript::{Catalog, Connector, Host, Json, Number, Output, Run, Script, Tool};

fn books(allow_updates: bool) -> Catalog {
    let books = Connector::new("Books").tool(Tool::read("balance")).tool(Tool::write("post").arguments(["amount"]));
    Catalog::new().connector(books.allow_updates(allow_updates))
}

fn compile(source: &str) -> Script {
    Script::compile("test.py", source, &books(true)).unwrap()
}

fn writing(source: &str) -> Run {
    compile(source).run().allow_updates(true).start().unwrap()
}

fn finish(run: Run, host: &mut impl Host) -> Output {
    run.drive(host).unwrap().done().unwrap()
}

/// The simplest host: it does whatever it is told.
#[derive(Default)]
struct Books {
    posted: Vec<String>,
    keys: Vec<String>,
}

impl Host for Books {
    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        if call.is_write() {
            self.posted.push(call.arguments::<Json>()?.to_string());
            self.keys.extend(call.key().map(String::from));
        }
        ToolReply::new(&100)
    }

    fn ask_model(&mut self, _: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        Ok(ModelReply::answer(r#"{"amount": 7}"#, Number::from(2)))
    }
}
