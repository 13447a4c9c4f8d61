//! Hosts that opt in to calls that overlap. Each call waits for three others, so a serial run would never end.

use std::sync::{Arc, Barrier};

use logicscript::host::{CallError, ModelReply, ModelRequest, ToolCall, ToolReply};
use logicscript::{AsyncHost, Host, Json, Number};

use crate::{compile, finish};

const READS: &str = "
def run():
    seen = []
    for n in range(8):
        balance = Books.balance(n=n)
        seen.append(balance.n)
    return seen
";

const ASKS: &str = "
class Row(Shape):
    n: int

def run():
    seen = []
    for n in range(8):
        row = ask(Row, 'Which row?', data={'n': n})
        seen.append(row.n)
    return seen
";

#[derive(Clone)]
struct Echo<B>(B);

impl Host for Echo<Arc<Barrier>> {
    fn call_tool(&mut self, call: ToolCall<'_>) -> Result<ToolReply, CallError> {
        self.0.wait();
        ToolReply::new(&call.arguments::<Json>()?)
    }
}

impl AsyncHost for Echo<Arc<tokio::sync::Barrier>> {
    async fn ask_model(&mut self, request: ModelRequest<'_>) -> Result<ModelReply, CallError> {
        self.0.wait().await;
        Ok(ModelReply::answer(request.data().to_string(), Number::ZERO))
    }

    fn most_cost(&self, _: ModelRequest<'_>) -> Option<Number> {
        Some(Number::ZERO)
    }
}

#[test]
fn a_host_has_its_calls_made_on_threads() {
    let mut host = Echo(Arc::new(Barrier::new(4))).with_concurrency(4);
    let output = finish(compile(READS).run().start().unwrap(), &mut host);
    assert_eq!(output.value().to_string(), "[0,1,2,3,4,5,6,7]");
}

#[tokio::test]
async fn an_async_host_has_its_calls_polled_together() {
    let mut host = Echo(Arc::new(tokio::sync::Barrier::new(4))).with_concurrency(4);
    let run = compile(ASKS).run().start().unwrap();
    let output = tokio::spawn(async move { run.drive_async(&mut host).await }).await.unwrap().unwrap().done().unwrap();
    assert_eq!(output.value().to_string(), "[0,1,2,3,4,5,6,7]");
}
