//! The options of events and dimensions: the combinations that make no sense, and their words as names.

use crono_core::compile::{Compiler, Definition};
use crono_core::project::Project;

use crate::assert_mentions;

const SNAPSHOT: &str = "
    CREATE TABLE s.F (K int NOT NULL, V nvarchar(10), D date, Z datetimeoffset, N int, G int);
    CREATE TABLE d.Old (K int NOT NULL, V nvarchar(10), Since date NOT NULL, Until date NOT NULL, Live bit);
    CREATE TABLE s.Period (Effective date, Sequence int, Unknown int, Member int, Flag int, Inferred int NOT NULL);";

/// Returns the diagnostics of loads that stand between `//`.
fn diagnostics(texts: &str) -> Vec<String> {
    let project = Project::from_text("", SNAPSHOT).unwrap();
    let mut compiler = Compiler::new(&project);
    let outcomes = texts.split("//").map(|text| compiler.compile(Definition { name: "load", text, parameters: &[] }));
    outcomes
        .flat_map(|outcome| outcome.diagnostics)
        .map(|it| format!("{}: {}", if it.is_error() { "error" } else { "warning" }, it.text()))
        .collect()
}

/// Each case must draw one error, with these words in it. `...` stands for the usual query.
#[track_caller]
fn assert_errors(cases: &[(&str, &str)]) {
    for (texts, words) in cases {
        let found = diagnostics(&texts.replace("...", "SELECT #K, V FROM s.F"));
        assert_eq!(found.len(), 1, "{texts}: {found:#?}");
        assert_mentions(&found[0], &["error", words, "help:"]);
    }
}

#[test]
fn events_need_a_verb_that_can_follow_them() {
    assert_errors(&[
        ("MERGE UPSERT d.T EFFECTIVE (D) ...", "belongs to `MERGE HISTORY`"),
        ("MERGE CLONE d.T SEQUENCE BY (N) ...", "reads a feed"),
        ("MERGE SOFT DELETE d.T SEQUENCE BY (N) ...", "`DELETE WHEN`"),
        ("MERGE HISTORY d.T EFFECTIVE (D) CLOSE ABSENT ...", "`CLOSE ABSENT` acts"),
        ("MERGE INCREMENTAL d.T DELETE WHEN (N = 1) ...", "takes no `DELETE WHEN`"),
        ("MERGE d.T SEQUENCE BY (N) MAX DELETE 1 ...", "nothing to limit"),
        ("MERGE d.T SEQUENCE BY (N) SEQUENCE BY (G) ...", "already has this option"),
    ]);
}

#[test]
fn events_need_values_that_order_them() {
    assert_errors(&[
        ("MERGE HISTORY d.T EFFECTIVE (N) ...", "takes a date"),
        ("MERGE HISTORY d.T EFFECTIVE (Z) ...", "time zone"),
        ("MERGE HISTORY d.T EFFECTIVE (Dy) ...", "`Dy`"),
        ("MERGE HISTORY d.T EFFECTIVE (getdate()) ...", "from run to run"),
        ("MERGE d.T SEQUENCE BY (V) ...", "do not sort"),
        ("MERGE d.T SEQUENCE BY (N) SELECT #K, sum(G) G FROM s.F", "`N` is neither grouped"),
        ("MERGE d.T SEQUENCE BY (N) ... EXCEPT SELECT K, V FROM s.F", "also compare"),
        ("MERGE HISTORY d.Old PERIOD (Since, Until) EFFECTIVE (cast(Z AS datetime2)) ...", "can start together"),
        ("MERGE d.T SEQUENCE BY (N) SELECT #K, V crono_time FROM s.F", "Crono's own"),
        ("MERGE d.T SEQUENCE BY (N) ... // MERGE d.T SEQUENCE BY (G) ...", "another sequence"),
        (
            "MERGE HISTORY d.T EFFECTIVE (D) ... // MERGE HISTORY d.T SELECT #K, N FROM s.F",
            "dates its versions by events",
        ),
    ]);
}

#[test]
fn a_member_is_a_constant_row_with_a_surrogate() {
    assert_errors(&[
        ("MERGE d.T UNKNOWN MEMBER -1 ...", "names none"),
        ("MERGE d.T(Sid) UNKNOWN MEMBER -1 (W = 'x') ...", "no column `W`"),
        ("MERGE d.T(Sid) UNKNOWN MEMBER -1 (V = 'x', V = 'y') ...", "twice"),
        ("MERGE d.T(Sid) UNKNOWN MEMBER -1 (Sid = 3) ...", "by itself"),
        ("MERGE d.T(Sid) UNKNOWN MEMBER -1 (V = (SELECT max(V) FROM s.F)) ...", "constant"),
        ("MERGE d.T(Sid) UNKNOWN MEMBER -99999999999999999999 ...", "no surrogate can be"),
        ("MERGE d.T(Sid) ... // MERGE d.T(Sid) UNKNOWN MEMBER -1 ...", "first load"),
        (
            "DECLARE @n int = (SELECT max(N) FROM d.T) MERGE d.T(Sid) UNKNOWN MEMBER -1 (N = 9) SELECT #K, N FROM s.F WHERE N > @n",
            "past unread rows",
        ),
    ]);
}

#[test]
fn a_placeholder_needs_a_table_that_keeps_it() {
    assert_errors(&[
        ("MERGE INFERRED d.T SELECT #K FROM s.F", "no earlier load"),
        ("MERGE d.T ... ANTI JOIN d.T USING K // MERGE INFERRED d.T SELECT G #K FROM s.F", "would not fill"),
        ("TRUNCATE AND INSERT d.T ... // MERGE INFERRED d.T SELECT G #K FROM s.F", "replace the placeholders"),
        ("MERGE d.T SELECT #K, V UNIQUE FROM s.F // MERGE INFERRED d.T SELECT #K FROM s.F", "is unique"),
    ]);
}

#[test]
fn a_period_is_made_of_the_tables_own_dates() {
    assert_errors(&[
        ("MERGE d.T OPEN END NULL ...", "belongs to `MERGE HISTORY`"),
        ("MERGE HISTORY d.Old PERIOD (Since, Until) OPEN END NULL ...", "`Until` cannot be NULL"),
        ("MERGE HISTORY d.Old PERIOD (Since, Until) OPEN END 'never' ...", "no version can end"),
        ("MERGE HISTORY d.Old PERIOD (Since, Until) CURRENT FLAG Live ('Y', 'N') ...", "cannot hold"),
        ("MERGE HISTORY d.Old PERIOD (Since, Until) CURRENT FLAG Liv ...", "did you mean `Live`"),
        ("MERGE HISTORY d.Old PERIOD (Since, Until) SELECT #K, D Since FROM s.F", "EFFECTIVE"),
        ("MERGE HISTORY d.T PERIOD (A, A) ...", "two jobs"),
    ]);
}

#[test]
fn a_group_is_replaced_whole() {
    assert_errors(&[
        ("MERGE d.T GROUP BY (K) ...", "`DELETE AND INSERT`"),
        ("DELETE AND INSERT d.T GROUP BY (G) ...", "no column `G`"),
        ("DELETE AND INSERT d.T GROUP BY (G) SELECT G, N FROM s.F WHERE D > getdate() - 1", "some rows of a group"),
        ("DELETE AND INSERT d.T GROUP BY (G) SELECT G, N FROM s.F ANTI JOIN d.T USING (G, N)", "some rows of a group"),
        (
            "DECLARE @n int = (SELECT max(N) FROM d.T) DELETE AND INSERT d.T GROUP BY (G) SELECT G, N FROM s.F WHERE N > @n",
            "every row of each changed group",
        ),
    ]);
}

#[test]
fn the_words_of_the_options_are_still_names() {
    for text in [
        "MERGE HISTORY d.Inferred(Member) EFFECTIVE (Effective) SEQUENCE BY (Sequence) SELECT #Inferred, Unknown, Flag Period FROM s.Period Member",
        "MERGE Inferred SELECT #Inferred FROM s.Period",
        "MERGE Inferred(Sid) KEY (Inferred) SELECT Inferred FROM s.Period",
        "MERGE Unknown(Sid) UNKNOWN MEMBER 0 SELECT #Inferred FROM s.Period",
        "MERGE UPSERT d.Period(Flag) SELECT #Inferred FROM s.Period",
        "MERGE d.Old Period USING s.Period Effective ON K = Inferred WHEN MATCHED THEN DELETE;",
        "CREATE PROCEDURE p AS BEGIN MERGE HISTORY d.T OPEN END NULL SELECT #K FROM s.F END",
    ] {
        assert_eq!(diagnostics(text), [""; 0], "{text}");
    }
}

#[test]
fn two_feeds_of_one_history_need_a_sequence() {
    let feeds = |options: &str| {
        let load = |table: &str| format!("MERGE HISTORY d.T {options} SELECT #K, V FROM {table}");
        diagnostics(&format!("{} // {}", load("s.F"), load("(SELECT K, V, Since D, K N FROM d.Old) o")))
    };
    assert_mentions(&feeds("EFFECTIVE (D)").concat(), &["error", "each run starts new versions"]);
    assert_eq!(feeds("EFFECTIVE (D) SEQUENCE BY (N)"), [""; 0]);
}

#[test]
fn a_load_that_adds_columns_must_not_bring_back_deleted_keys() {
    let loads = |verb: &str| {
        format!(
            "MERGE d.T SEQUENCE BY (N) DELETE WHEN (G = 1) SELECT #K, V FROM s.F // MERGE {verb} d.T SELECT #K, Live FROM d.Old"
        )
    };
    assert_errors(&[(&loads("UPSERT"), "bring back the keys")]);
    assert_eq!(diagnostics(&loads("UPDATE")), [""; 0]);
}
