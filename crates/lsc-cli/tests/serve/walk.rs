//! A person at a real browser, whose back/forward cache is on.

use serde_json::json;

use crate::common::browser::Browser;
use crate::common::crm::Crm;
use crate::team::{PASSWORD, Team, User, eventually};

pub const ENTER: &str = "\u{E007}";

pub struct Walk {
    pub browser: Browser,
    pub team: Team,
}

impl Walk {
    pub fn new(script: &str) -> Self {
        Self::of(Crm::new(script, |_| None))
    }

    pub fn of(crm: Crm) -> Self {
        Self { browser: Browser::start(), team: Team::of(crm) }
    }

    pub fn open(&self, path: &str) {
        self.browser.post("/url", json!({"url": format!("{}{path}", self.team.web.url)}));
    }

    pub fn back(&self) {
        self.browser.post("/back", json!({}));
    }

    pub fn sign_in(&self, user: &User, path: &str) {
        self.open(&format!("/sign-in?next={path}"));
        self.look("Sign in");
        self.give_password(user);
    }

    pub fn give_password(&self, user: &User) {
        self.browser.type_into("[name=name]", &user.name);
        self.browser.type_into("[name=password]", &format!("{PASSWORD}{ENTER}"));
        eventually(|| (self.browser.value("all('a.account').length") == 1).then_some(()));
    }

    /// Selects all that the box holds, and types over it.
    pub fn retype(&self, selector: &str, text: &str) {
        self.browser.type_into(selector, &format!("\u{E009}a\u{E000}{text}"));
    }

    pub fn run_scripts(&self, may_run: bool) {
        self.devtools("Emulation.setScriptExecutionDisabled", json!({"value": !may_run}));
    }

    pub fn devtools(&self, command: &str, params: serde_json::Value) {
        self.browser.post("/goog/cdp/execute", json!({"cmd": command, "params": params}));
    }

    /// Waits for a page with these words. On a phone's screen and on a wide one, it must fit and break no number.
    pub fn look(&self, words: &str) {
        let has_words = "document.readyState == 'complete' ? document.body.innerText : ''";
        eventually(|| self.browser.value(has_words).as_str()?.contains(words).then_some(()));
        for width in [390, 1_280] {
            let screen = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
            self.devtools("Emulation.setDeviceMetricsOverride", screen);
            let broken = "all('span.number').filter(it => it.getClientRects().length > 1).length";
            let found = self.browser.value(&format!("[document.documentElement.scrollWidth <= innerWidth, {broken}]"));
            assert_eq!(found, json!([true, 0]), "{words} at {width}");
        }
        let unnamed = "all('input:not([type=hidden]), select, textarea').filter(it => !it.labels.length && !it.ariaLabel && !it.hasAttribute('aria-labelledby'))";
        assert_eq!(self.browser.value(&format!("{unnamed}.length")), 0, "{words}");
    }
}
