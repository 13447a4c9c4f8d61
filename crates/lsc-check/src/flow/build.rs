//! Turns the statements of `run` into boxes, and folds each run of plain calculation into one.

use foldhash::HashSet;
use lsc_stdlib::wording::listed;
use lsc_stdlib::{Flow as Passing, Group};
use lsc_syntax::{Span, comments};

use super::{Kind, Node};
use crate::Catalog;
use crate::children::{Child, statements_in};
use crate::program::{Branch, Expr, ExprKind, HelperId, Input, Program, Stmt, StmtKind, Target};

pub(super) fn boxes(program: &Program, catalog: &Catalog) -> Vec<Node> {
    let comments = comments(&program.source).into_iter().map(|comment| comment.span).collect();
    let mut builder = Builder { program, catalog, comments, helper_checks: helper_checks(program), count: 0 };
    let mut boxes = vec![builder.start()];
    boxes.extend(builder.block(&program.run.body));
    boxes
}

pub(super) struct Builder<'p> {
    pub(super) program: &'p Program,
    pub(super) catalog: &'p Catalog,
    comments: Vec<Span>,
    helper_checks: Vec<Option<Kind>>,
    count: usize,
}

impl Builder<'_> {
    pub(super) fn node(&mut self, kind: Kind, span: Span, subject: String) -> Node {
        let source = &self.program.source;
        let (line, end_line) = (source.line_of(span), source.line_of(span.last(1)));
        let id = self.count;
        self.count += 1;
        Node { id, kind, subject, details: vec![], line, end_line, span, step: None, body: vec![], paths: vec![] }
    }

    /// The script's text on one line, without its comments.
    pub(super) fn written(&self, span: Span) -> String {
        let source = &self.program.source;
        let first = self.comments.partition_point(|comment| comment.start < span.start);
        let (mut code, mut start) = (String::new(), span.start);
        for comment in self.comments[first..].iter().take_while(|comment| comment.end <= span.end) {
            code += source.slice(Span { start, end: comment.start });
            start = comment.end;
        }
        code += source.slice(Span { start, end: span.end });

        let mut text = String::new();
        for line in code.lines().map(|line| line.trim_end_matches('\\').trim()).filter(|line| !line.is_empty()) {
            if line.starts_with([')', ']', '}']) {
                text.truncate(text.trim_end_matches(',').len());
            } else if !text.is_empty() && !text.ends_with(['(', '[', '{']) {
                text.push(' ');
            }
            text += line;
        }
        text
    }

    fn start(&mut self) -> Node {
        let Program { run, inputs, .. } = self.program;
        let given = run.locals.iter().zip(inputs).filter(|(_, input)| !matches!(input, Input::Params));
        let last = run.locals[..run.parameter_count].last().map_or(run.span, |local| local.span);
        let mut node = self.node(Kind::Start, run.span.to(last), listed(given.map(|(local, _)| &local.name)));
        if let Some(params) = self.program.params {
            let names = self.program.shapes.0[params.0].fields.iter().map(|field| &field.name);
            node.details.push(format!("parameters: {}", listed(names)));
        }
        node
    }

    pub(super) fn block(&mut self, body: &[Stmt]) -> Vec<Node> {
        let (mut nodes, mut plain) = (Vec::new(), 0);
        for (at, statement) in body.iter().enumerate() {
            if !self.is_plain(statement) {
                nodes.extend(self.calculation(&body[plain..at]));
                nodes.push(self.statement(statement));
                plain = at + 1;
            }
        }
        nodes.extend(self.calculation(&body[plain..]));
        nodes
    }

    fn is_plain(&self, statement: &Stmt) -> bool {
        use StmtKind::{Assign, Expr, Pass, Update};
        matches!(statement.kind, Expr(_) | Assign { .. } | Update { .. } | Pass) && self.check_in(statement).is_none()
    }

    /// The most important check that the statement makes, directly or through a helper.
    fn check_in(&self, statement: &Stmt) -> Option<Kind> {
        let mut found = Checks::default();
        found.add_own(statement);
        found.helpers.iter().map(|helper| self.helper_checks[helper.0]).fold(found.weightiest, Option::max)
    }

    fn calculation(&mut self, statements: &[Stmt]) -> Option<Node> {
        let statements: Vec<&Stmt> = statements.iter().filter(|it| !matches!(it.kind, StmtKind::Pass)).collect();
        let span = statements.first()?.span.to(statements.last()?.span);
        let (mut names, mut logs) = (Vec::new(), false);
        for statement in statements {
            match &statement.kind {
                StmtKind::Assign { target, .. } | StmtKind::Update { target, .. } => self.changed(target, &mut names),
                StmtKind::Expr(Expr { kind: ExprKind::Log { .. }, .. }) => logs = true,
                StmtKind::Expr(value) => names.extend(self.holder(value)),
                _ => {}
            }
        }
        let mut seen = HashSet::default();
        names.retain(|name| seen.insert(name.clone()));
        let mut node = self.node(Kind::Calculate, span, listed(names));
        node.details.extend(logs.then(|| "adds to the log".to_owned()));
        Some(node)
    }

    fn changed(&self, target: &Target, names: &mut Vec<String>) {
        match target {
            Target::Local(local) => names.push(self.program.run.locals[local.0].name.clone()),
            Target::Item { object, .. } => names.extend(self.holder(object)),
            Target::Slice { slice, .. } => names.extend(self.holder(&slice.object)),
            Target::Unpack { targets, .. } => targets.iter().for_each(|target| self.changed(target, names)),
        }
    }

    /// The variable that `rows[0].tags.append(…)` starts from, or the helper that is called.
    fn holder(&self, value: &Expr) -> Option<String> {
        match &value.kind {
            ExprKind::Local(local) => Some(self.program.run.locals[local.0].name.clone()),
            ExprKind::Helper { id, .. } => Some(format!("{}(…)", self.program.helpers[id.0].name)),
            ExprKind::Field { object, .. } | ExprKind::Item { object, .. } => self.holder(object),
            ExprKind::Builtin { builtin, arguments, .. } if builtin.signature.is_method() => {
                self.holder(&arguments.first()?.value)
            }
            _ => None,
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Node {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Step { id, target, handlers } => self.step(span, *id, *target, handlers),
            StmtKind::If { branches, otherwise } => self.branch(span, branches, otherwise),
            StmtKind::For { target, items, body } => {
                let item = match target {
                    Target::Local(local) => self.program.run.locals[local.0].name.clone(),
                    Target::Item { span, .. } | Target::Slice { span, .. } | Target::Unpack { span, .. } => {
                        self.written(*span)
                    }
                };
                let node =
                    self.node(Kind::Loop, span.to(items.span), format!("{item} in {}", self.written(items.span)));
                let details = super::overlap::verdict(self.program, self.catalog, statement).into_iter().collect();
                Node { body: self.block(body), details, ..node }
            }
            StmtKind::Assert { condition, message } => {
                let details = message.iter().map(|message| format!("or stops: {}", self.prose(message))).collect();
                Node { details, ..self.node(Kind::Check, span, self.written(condition.span)) }
            }
            StmtKind::Return(value) => {
                self.node(Kind::Return, span, value.as_ref().map(|value| self.written(value.span)).unwrap_or_default())
            }
            StmtKind::Break => self.node(Kind::Break, span, String::new()),
            StmtKind::Continue => self.node(Kind::Continue, span, String::new()),
            StmtKind::Expr(_) | StmtKind::Assign { .. } | StmtKind::Update { .. } | StmtKind::Pass => {
                let mut own = Checks::default();
                own.add_own(statement);
                let mut node = self.node(self.check_in(statement).unwrap_or(Kind::Check), span, self.written(span));
                node.details.extend((own.weightiest != Some(node.kind)).then(|| "inside the helper".to_owned()));
                node
            }
        }
    }

    fn branch(&mut self, span: Span, branches: &[Branch], otherwise: &[Stmt]) -> Node {
        let mut node = self.node(Kind::Branch, span.first("if".len()), String::new());
        for Branch { condition, body } in branches {
            let (kind, head) = match node.paths.is_empty() {
                true => (Kind::If, span.to(condition.span)),
                false => (Kind::ElseIf, condition.span),
            };
            let path = self.node(kind, head, self.written(condition.span));
            node.paths.push(Node { body: self.block(body), ..path });
        }
        if let Some(first) = otherwise.first() {
            let path = self.node(Kind::Otherwise, self.else_before(first.span), String::new());
            node.paths.push(Node { body: self.block(otherwise), ..path });
        }
        node
    }

    /// Only comments, blank lines and a `try:` can stand between an `else` and its first statement.
    fn else_before(&self, first: Span) -> Span {
        let source = &self.program.source;
        let mut lines = (1..=source.line_of(first)).rev().map(|line| source.line_span(line));
        let head = |line: &Span| Span { start: line.start, end: line.end.min(first.start) };
        lines.find(|line| source.slice(head(line)).trim_start().starts_with("else")).map_or(first, |line| head(&line))
    }
}

/// The checks in some statements, and the helpers that they call.
#[derive(Default)]
struct Checks {
    /// `Trust` outweighs `Check`, since a reader must not miss it.
    weightiest: Option<Kind>,
    helpers: Vec<HelperId>,
}

impl Checks {
    fn add_own(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(value)
            | StmtKind::Assign { value, .. }
            | StmtKind::Update { value, .. }
            | StmtKind::For { items: value, .. }
            | StmtKind::Return(Some(value)) => self.add(Child::Expr(value)),
            StmtKind::If { branches, .. } => branches.iter().for_each(|it| self.add(Child::Expr(&it.condition))),
            StmtKind::Assert { condition, .. } => {
                self.weightiest = self.weightiest.max(Some(Kind::Check));
                self.add(Child::Expr(condition));
            }
            _ => {}
        }
    }

    fn add(&mut self, child: Child<'_>) {
        match child {
            Child::Expr(Expr { kind: ExprKind::Helper { id, .. }, .. }) => self.helpers.push(*id),
            Child::Expr(Expr { kind: ExprKind::Builtin { builtin, .. }, .. })
                if builtin.signature.group == Group::Clearing =>
            {
                let kind = if builtin.flow == Passing::ClearedCopy { Kind::Trust } else { Kind::Check };
                self.weightiest = self.weightiest.max(Some(kind));
            }
            _ => {}
        }
        child.for_each_inside(&mut |inner| self.add(inner));
    }
}

/// For each helper, the most important check that the helper makes, directly or through other helpers.
fn helper_checks(program: &Program) -> Vec<Option<Kind>> {
    let mut callers = vec![Vec::new(); program.helpers.len()];
    let mut news = Vec::new();
    for (at, helper) in program.helpers.iter().enumerate() {
        let mut own = Checks::default();
        statements_in(&helper.body).for_each(|statement| own.add_own(statement));
        own.helpers.iter().for_each(|called| callers[called.0].push(at));
        news.push((at, own.weightiest));
    }
    let mut checks = vec![None; callers.len()];
    while let Some((at, check)) = news.pop() {
        if check > checks[at] {
            checks[at] = check;
            news.extend(callers[at].iter().map(|&caller| (caller, check)));
        }
    }
    checks
}
