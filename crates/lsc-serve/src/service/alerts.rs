//! Alerts. Each is seen by its owner and by the admins, and any of them may dismiss it for all.

use jiff::Timestamp;
use logicscript::engine::store::tables::alerts::{self, Alert, AlertKind};

use super::{Result, UserSession};
use crate::refusal::Refusal;

const MOST: u32 = 100;

impl UserSession<'_> {
    /// The newest first.
    pub(crate) fn alerts(&self) -> Result<Vec<Alert>> {
        let alerts = self.service.engine.read(|sql| alerts::list(sql, self.only_own(), MOST))?;
        Ok(alerts
            .into_iter()
            .filter(|alert| self.may_see_alert(alert))
            .map(|alert| Alert { detail: alert.detail.filter(|_| self.person.admin), ..alert })
            .collect())
    }

    pub(crate) fn may_see_alert(&self, alert: &Alert) -> bool {
        self.only_own().is_none_or(|name| name == alert.owner) && self.may_see_app(&alert.app)
    }

    /// `seen` is the alert's time as this person saw it. If its trouble has come back since, it stays.
    pub(crate) fn dismiss(&self, id: &str, seen: Timestamp) -> Result<()> {
        let (engine, id) = (&self.service.engine, id.replace('\0', ""));
        match engine.read(|sql| alerts::find(sql, &id))? {
            // A colleague, or a double click, has been first.
            None => Ok(()),
            Some((alert, _)) if !self.may_see_alert(&alert) => Ok(()),
            Some((alert, _)) if !can_be_dismissed(&alert) => {
                Err(Refusal::conflict("this alert stays until its run moves on"))
            }
            Some(_) => Ok(engine.write(|sql| alerts::close(sql, &id, seen))?),
        }
    }
}

pub(crate) fn can_be_dismissed(alert: &Alert) -> bool {
    matches!(alert.kind, AlertKind::Failed | AlertKind::Skipped)
}
