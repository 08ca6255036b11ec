//! The words of the refusals about events, adopted periods and the unknown member.

use crono_core::model::{DimensionFault, MaintainedTable, counted};

use super::keys::Offenders;
use crate::driver::{Rows, unexpected_answer};
use crate::error::{Details, Error};

/// `found` holds the keys at fault.
pub fn refusal(fault: DimensionFault, table: &MaintainedTable, found: &Rows) -> Result<Error, Error> {
    let (target, validity) = (&table.target.table.name, &table.target.validity);
    let about_keys = |words: &dyn Fn(String) -> String, help: &str| {
        let Offenders { count, samples, .. } = Offenders::of(&table.key_names(), found)?;
        Ok::<_, Error>(Details::new(words(counted(count, "key")), help).with_samples(samples))
    };
    let is_sequenced = table.events.iter().any(|events| !events.sequence.is_empty());
    let order = match (table.is_dated_by_events(), is_sequenced) {
        (true, true) => "time or sequence",
        (true, false) => "time",
        (false, _) => "sequence",
    };
    Ok(match fault {
        DimensionFault::UnorderedEvents => Error::NullValue {
            details: about_keys(
                &|keys| format!("the source has events of {keys} with NULL in their {order}"),
                "correct or filter out those rows, or give them a value with `coalesce`",
            )?,
        },
        DimensionFault::EndlessEvents => Error::Clock {
            details: about_keys(
                &|keys| {
                    format!(
                        "the source has events of {keys} from {} on, when no version can start or end",
                        validity.horizon()
                    )
                },
                "if such a date stands for never, filter out those rows",
            )?,
        },
        DimensionFault::OvertakenEvents => Error::Clock {
            details: about_keys(
                &|keys| {
                    format!(
                        "the latest events of {keys} are dated before the runs that gave {target} their current versions, and differ from those"
                    )
                },
                &format!(
                    "set the {} of those versions by hand to the times at which they really began, or load a new table",
                    validity.from
                ),
            )?,
        },
        DimensionFault::RivalEvents => Error::DuplicateKey {
            details: about_keys(
                &|keys| {
                    let place = if table.is_dated_by_events() { " at one time" } else { "" };
                    format!("the source has different events of {keys}{place}, and nothing says which is the later")
                },
                match is_sequenced {
                    true => "add a value to `SEQUENCE BY` that tells them apart",
                    false => "write `SEQUENCE BY (...)` with the values that order a key's events",
                },
            )?,
        },
        DimensionFault::UnfitPeriods => Error::SchemaConflict {
            details: about_keys(
                &|keys| {
                    format!(
                        "{target} has versions of {keys} with no {}, or with another open end than {}",
                        validity.from, validity.open_end
                    )
                },
                "write the table's own open end after `OPEN END`, and give each version a start by hand",
            )?,
        },
        DimensionFault::OverlappingPeriods => Error::SchemaConflict {
            details: about_keys(
                &|keys| format!("{target} has versions of {keys} whose periods overlap"),
                &format!("set the {} of each by hand to the start of the version that follows it", validity.to),
            )?,
        },
        DimensionFault::UnorderedRows => Error::SchemaConflict {
            details: Details::new(
                format!("{target} has rows that no remembered event gave, so nothing tells which events are stale"),
                "add the values of `SEQUENCE BY` to the select list as `UNTRACKED` columns; a row that has NULL in them \
                 counts as older than every event, so fill them by hand where it is not",
            ),
        },
        DimensionFault::FormerMember => Error::SchemaConflict {
            details: Details::new(
                format!("{target} seems to have an unknown member with another surrogate, to which facts may point"),
                "write that row's number after `UNKNOWN MEMBER`, or delete that row by hand and load its facts again",
            ),
        },
        DimensionFault::WrongFlags => {
            let flag = &validity.flag.as_ref().ok_or_else(unexpected_answer)?.column;
            Error::SchemaConflict {
                details: about_keys(
                    &|keys| {
                        format!("{target} has versions of {keys} whose {flag} disagrees with their {}", validity.to)
                    },
                    &format!(
                        "write the table's own `OPEN END` and values, as in `CURRENT FLAG {flag} ('Y', 'N')`, or correct those rows by hand"
                    ),
                )?,
            }
        }
        DimensionFault::KeyOfMember => Error::DuplicateKey {
            details: about_keys(
                &|_| format!("the source has a row with the key of the unknown member of {target}"),
                "filter out that row, or give the member a key that no real row has, as in `UNKNOWN MEMBER -1 (Code = '?')`",
            )?,
        },
        DimensionFault::SurrogateOfMember => Error::SchemaConflict {
            details: Details::new(
                format!("a row of {target} with another key has the surrogate of the unknown member"),
                "give the member 0 or a negative number; if that row is the member, name its key after `UNKNOWN MEMBER`",
            ),
        },
    })
}
