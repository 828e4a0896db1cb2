//! When a job is due.

use std::time::Duration;

use croner::errors::CronError;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use croner::{Cron, JobType};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Timing {
    Cron { cron: String, timezone: String },
    Interval { poll_interval: String },
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TimingError {
    #[error("There is no time zone {0:?}. Give one such as Europe/Berlin or UTC.")]
    Zone(String),
    #[error(
        "{0:?} is not a cron expression: {1}\n\
         It has five fields: minute, hour, day, month and weekday, as in \"30 8 * * 1-5\"."
    )]
    Cron(String, CronError),
    #[error("The time {0:?} never comes. Check its day and month.")]
    Never(String),
    #[error("{0:?} is not an interval from a second to a year. Give one such as 30m, 1h or 2d.")]
    Interval(String),
}

impl Timing {
    /// The first time after `now`. As in Vixie cron, a fixed time that daylight saving skips comes
    /// right after the gap, and one that it repeats comes once. This blocks, to read the time zone.
    pub fn next(&self, now: Timestamp) -> Result<Timestamp, TimingError> {
        match self {
            Self::Cron { cron, timezone } => {
                let zone =
                    TimeZone::get(timezone).map_err(|_| TimingError::Zone(timezone.clone()))?;
                let whole_second = Timestamp::from_second(now.as_second()).unwrap_or(now);
                let next = parse_cron(cron)?
                    .find_next_occurrence(&whole_second.to_zoned_datetime(zone), false);
                next.map(|next| next.timestamp()).map_err(|_| TimingError::Never(cron.clone()))
            }
            Self::Interval { poll_interval } => {
                let interval = duration(poll_interval)
                    .filter(|interval| (SHORTEST..=LONGEST).contains(interval));
                let next = interval.and_then(|interval| now.checked_add(interval).ok());
                next.ok_or_else(|| TimingError::Interval(poll_interval.clone()))
            }
        }
    }

    /// Whether it names times of day, rather than a pace.
    pub fn is_fixed_time(&self) -> bool {
        let Self::Cron { cron, .. } = self else { return false };
        parse_cron(cron).is_ok_and(|cron| cron.determine_job_type() == JobType::FixedTime)
    }
}

fn parse_cron(text: &str) -> Result<Cron, TimingError> {
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.build().parse(text).map_err(|error| TimingError::Cron(text.to_owned(), error))
}

/// In any letter case: `30M` is no more likely to mean months than `1H` is to be wrong.
pub(crate) fn duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.trim().to_lowercase()).ok()
}
