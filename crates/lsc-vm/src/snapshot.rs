//! A waiting run as bytes.
//!
//! It names places in the source, never in the bytecode: a step's number, variables by name, and the loops around
//! the step. Resuming compiles the source again.
//!
//! | bytes | what |
//! |---|---|
//! | 4 | `LSCS` |
//! | 4 | the format's version |
//! | 4 | the CRC-32 of all that follows |
//! | 8 | the length of the header |
//! | | the header, in JSON |
//! | | the heap's image. Its roots: `Params`, the variables, each loop's source and cursor, the step's operands |

use lsc_check::{Catalog, Source, Span};
use lsc_stdlib::{Clock, JsonText, RecordBatch, Seen, Value};
use serde::{Deserialize, Serialize};

use crate::bytecode::{Reg, StepSite};
use crate::call::{Reply, ToolReply};
use crate::journal::Entry;
use crate::limits::Spent;
use crate::overlap::EarlyReply;
use crate::rows::Rows;
use crate::run::{KnownVersions, Run, Settings, State};
use crate::script::Script;
use crate::steps::Pending;

const MAGIC: [u8; 4] = *b"LSCS";
const VERSION: u32 = 1;
const CHECKSUM: std::ops::Range<usize> = 8..12;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum SnapshotError {
    #[error("only a run that is waiting for a person, with its journal recorded, has a snapshot")]
    NotWaiting,
    #[error("this is not a snapshot of a run")]
    NotASnapshot,
    #[error("the snapshot has format {0}, from a newer lsc; this one reads up to format {VERSION}")]
    Newer(u32),
    #[error("the snapshot is damaged: {0}")]
    Damaged(String),
}

#[derive(Serialize, Deserialize)]
struct Header {
    name: String,
    source: String,
    settings: Settings,
    catalog: Catalog,
    step: usize,
    pending: Pending,
    variables: Vec<String>,
    ticks: i64,
    spent: Spent,
    #[serde(default, skip_serializing_if = "KnownVersions::is_empty")]
    versions: KnownVersions,
    log_lines: u64,
    held_bytes: usize,
    /// What the run has seen at each place that may raise a notice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    seen: Vec<(Span, Seen)>,
    /// By step, where in the source its name was last assigned, if that value can go stale.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    origins: Vec<(usize, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<JsonText>,
    /// The answers that later steps had when an agent put its question.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    early: Vec<EarlyReply>,
    /// The batches that the image refers to. Only a snapshot in a run store has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    batches: Vec<BatchId>,
}

/// A batch's size and checksum.
#[derive(PartialEq, Serialize, Deserialize)]
struct BatchId(usize, u32);

impl BatchId {
    fn of(batch: &RecordBatch) -> Self {
        let mut checksum = crc32fast::Hasher::new();
        batch.to_bytes().for_each(|piece| checksum.update(&piece));
        Self(batch.size(), checksum.finalize())
    }
}

impl Header {
    /// Whether the counters are small enough that later additions cannot overflow.
    fn has_plausible_counts(&self) -> bool {
        let Spent { ai_calls, connector_calls, updates, computing, calling, .. } = self.spent;
        let counts = [ai_calls, connector_calls, updates, computing.as_secs(), calling.as_secs(), self.log_lines];
        counts.iter().all(|count| *count < u64::MAX / 4)
    }
}

fn damaged(cause: impl ToString) -> SnapshotError {
    SnapshotError::Damaged(cause.to_string())
}

/// The variables of `run`, without those that belong to a comprehension.
fn variables(script: &Script) -> impl Iterator<Item = (&str, Reg)> {
    let locals = script.program().run.locals.iter().zip(&script.0.code.variables);
    locals.filter(|(local, _)| !local.scoped).map(|(local, register)| (local.name.as_str(), *register))
}

fn step_state(site: &StepSite) -> impl Iterator<Item = Reg> {
    site.loops.iter().flatten().chain(&site.operands).copied()
}

impl Run {
    pub fn snapshot(&self) -> Result<Vec<u8>, SnapshotError> {
        self.snapshot_with_note(None)
    }

    /// The note carries extra data for a caller that stores only the snapshot. The run never reads it.
    pub fn snapshot_with_note(&self, note: Option<JsonText>) -> Result<Vec<u8>, SnapshotError> {
        self.write_snapshot(note, false)
    }

    /// For a caller that keeps the journal too. It refers to the unchanged rows of large files, instead of holding them.
    pub fn snapshot_beside_journal(&self) -> Result<Vec<u8>, SnapshotError> {
        self.write_snapshot(None, true)
    }

    fn write_snapshot(&self, note: Option<JsonText>, may_refer: bool) -> Result<Vec<u8>, SnapshotError> {
        let (State::InStep { step, pending }, Some(_), true) = (&self.state, self.request(), self.journal.is_empty())
        else {
            return Err(SnapshotError::NotWaiting);
        };
        let (source, machine) = (self.script.source(), &self.machine);
        let (names, registers): (Vec<&str>, Vec<Reg>) = variables(&self.script).unzip();
        let (code, observed) = (&self.script.0.code, machine.context.observer.places());
        let origin = |site: &StepSite| Some((site.id.0, machine[site.origin?].as_int()?.try_into().ok()?));
        let registers = registers.into_iter().chain(step_state(&code.steps[*step]));
        let roots: Vec<Value> =
            std::iter::once(self.params).chain(registers.map(|register| machine[register])).collect();
        let mut image = Vec::new();
        let batches = machine.heap.write_image(&roots, may_refer, &mut image);
        let header = Header {
            name: source.name().into(),
            source: source.text().into(),
            settings: self.settings.clone(),
            catalog: self.catalog.clone(),
            step: *step,
            pending: (**pending).clone(),
            variables: names.into_iter().map(String::from).collect(),
            ticks: self.ticks(),
            spent: self.spent.clone(),
            versions: self.versions.clone(),
            log_lines: machine.context.log.written,
            held_bytes: machine.heap.held_bytes(),
            seen: observed.map(|(position, seen)| (code.places[position].span, seen.clone())).collect(),
            origins: code.steps.iter().filter_map(origin).collect(),
            note,
            early: self.early.replies(),
            batches: batches.into_iter().map(BatchId::of).collect(),
        };
        let header = serde_json::to_vec(&header).map_err(damaged)?;

        let mut bytes =
            [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 4], &(header.len() as u64).to_le_bytes(), &header, &image]
                .concat();
        let checksum = crc32fast::hash(&bytes[CHECKSUM.end..]);
        bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }

    /// The run is waiting as it was. Call [`Run::close_gates`] before it goes on.
    pub fn resume(snapshot: &[u8], clock: Clock) -> Result<Self, SnapshotError> {
        Self::resume_with_note(snapshot, clock).map(|(run, _)| run)
    }

    pub fn resume_with_note(snapshot: &[u8], clock: Clock) -> Result<(Self, Option<JsonText>), SnapshotError> {
        Self::read_snapshot(snapshot, &[], clock)
    }

    /// `journal` is what the run had entered when the snapshot was taken.
    pub fn resume_beside_journal<'a>(
        snapshot: &[u8],
        journal: impl Iterator<Item = &'a Entry>,
        clock: Clock,
    ) -> Result<Self, SnapshotError> {
        let batches = journal.filter_map(|entry| match entry {
            Entry::Reply(Reply::Tool(ToolReply::Rows { rows: Rows::Batch(batch), .. })) => Some(batch),
            _ => None,
        });
        Self::read_snapshot(snapshot, &batches.collect::<Vec<_>>(), clock).map(|(run, _)| run)
    }

    fn read_snapshot(
        snapshot: &[u8],
        batches: &[&RecordBatch],
        clock: Clock,
    ) -> Result<(Self, Option<JsonText>), SnapshotError> {
        let (header, image) = split(snapshot)?;
        let header: Header = serde_json::from_slice(header).map_err(damaged)?;
        if !header.has_plausible_counts() {
            return Err(damaged("it has used more than a run can"));
        }
        let script = Script::recompile(Source::new(header.name, header.source), &header.catalog)?;
        let code = &script.0.code;
        let site = code.steps.get(header.step).ok_or_else(|| damaged("its script has no such step"))?;

        let mut run = Self::new(script.clone(), header.settings, clock);
        let find =
            |id: &BatchId| batches.iter().copied().find(|batch| batch.size() == id.0 && BatchId::of(batch) == *id);
        let batches: Option<Vec<_>> = header.batches.iter().map(find).collect();
        let batches = batches.ok_or_else(|| damaged("the rows that it refers to are missing"))?;
        let roots = run.machine.heap.read_image(image, &batches).map_err(damaged)?;
        let known: foldhash::HashMap<&str, Reg> = variables(&script).collect();
        let named = header.variables.iter().map(|name| known.get(name.as_str()).copied());
        let registers = named.chain(step_state(site).map(Some)).collect::<Option<Vec<Reg>>>();
        match (registers, roots.split_first()) {
            (Some(registers), Some((params, values))) if registers.len() == values.len() && params.is_dict() => {
                // An operand may be a literal or a constant, which the code has already.
                let restored = registers.into_iter().zip(values);
                restored.filter(|(register, _)| code.registers[usize::from(register.0)].is_unset()).for_each(
                    |(register, value)| {
                        run.machine[register] = *value;
                    },
                );
                run.set_params(*params);
            }
            _ => return Err(damaged("its values do not fit its script")),
        }

        for (step, place) in header.origins {
            if let Some(origin) = code.steps.get(step).and_then(|site| site.origin) {
                run.machine[origin] = Value::count(place);
            }
        }
        let seen: foldhash::HashMap<Span, Seen> = header.seen.into_iter().collect();
        for (position, place) in code.places.iter().enumerate() {
            seen.get(&place.span).inspect(|seen| run.machine.context.observer.at(position).set((*seen).clone()));
        }
        run.machine.position = site.position;
        run.begin_counting(header.ticks.clamp(0, i64::MAX / 4) - run.machine.uncounted_ticks(code));
        run.machine.context.log.written = header.log_lines;
        run.machine.heap.hold(header.held_bytes);
        (run.spent, run.versions) = (header.spent, header.versions);
        header.early.into_iter().for_each(|early| run.early.restore(early));
        run.state = State::InStep { step: header.step, pending: Box::new(header.pending) };
        if run.request().is_some() { Ok((run, header.note)) } else { Err(damaged("it is not waiting for a person")) }
    }
}

/// The header and the image.
fn split(snapshot: &[u8]) -> Result<(&[u8], &[u8]), SnapshotError> {
    let rest = snapshot.strip_prefix(&MAGIC).ok_or(SnapshotError::NotASnapshot)?;
    let cut_short = || damaged("it is cut short");
    let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if u32::from_le_bytes(*version) > VERSION {
        return Err(SnapshotError::Newer(u32::from_le_bytes(*version)));
    }
    let (checksum, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if u32::from_le_bytes(*version) == 0 || u32::from_le_bytes(*checksum) != crc32fast::hash(rest) {
        return Err(damaged("its checksum does not match"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    usize::try_from(u64::from_le_bytes(*length))
        .ok()
        .and_then(|length| rest.split_at_checked(length))
        .ok_or_else(cut_short)
}
