//! When a job is due.

use std::time::Duration;

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Timing {
    Cron { cron: String, timezone: String },
    Interval { poll_interval: String },
}

impl Timing {
    /// The first time after `now`. As in Vixie cron, a fixed time that daylight saving skips comes right after
    /// the gap, and one that it repeats comes once.
    pub fn next(&self, now: Timestamp) -> Result<Timestamp, String> {
        match self {
            Self::Cron { cron, timezone } => {
                let zone = TimeZone::get(timezone).map_err(|_| {
                    format!(
                        "There is no time zone {timezone:?}. Give one such as Europe/Berlin or UTC."
                    )
                })?;
                let parser = CronParser::builder()
                    .seconds(Seconds::Disallowed)
                    .year(Year::Disallowed)
                    .fixed_time_rule(FixedTimeRule::NoWildcard);
                let parsed = parser.build().parse(cron).map_err(|error| {
                    format!("{cron:?} is not a cron expression: {error}\nIt has five fields: minute, hour, day, month and weekday, as in \"30 8 * * 1-5\".")
                })?;
                let whole_second = Timestamp::from_second(now.as_second()).unwrap_or(now);
                let next =
                    parsed.find_next_occurrence(&whole_second.to_zoned_datetime(zone), false);
                next.map(|next| next.timestamp())
                    .map_err(|_| format!("The time {cron:?} never comes. Check its day and month."))
            }
            Self::Interval { poll_interval } => {
                let interval = duration(poll_interval)
                    .filter(|interval| (SHORTEST..=LONGEST).contains(interval));
                let next = interval.and_then(|interval| now.checked_add(interval).ok());
                next.ok_or_else(|| format!("{poll_interval:?} is not an interval from a second to a year. Give one such as 30m, 1h or 2d."))
            }
        }
    }
}

/// In any letter case: `30M` is no more likely to mean months than `1H` is to be wrong.
pub(super) fn duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.trim().to_lowercase()).ok()
}
