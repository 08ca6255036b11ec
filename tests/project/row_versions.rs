//! Which database a `rowversion` watermark asks for its horizon.

use crono_core::dialect::printed;
use crono_core::project::Project;

use crate::{assert_mentions, compile};

const CONFIG: &str = "engines = ['sqlserver']\n[sources.shop]\nkind = 'sqlserver'\nschemas = ['shop']";
const SNAPSHOT: &str = "
    CREATE TABLE Erp.dbo.Pay (Id int PRIMARY KEY, Version rowversion NOT NULL);
    CREATE TABLE Erp.dbo.Refund (Id int PRIMARY KEY, Version rowversion NOT NULL);
    CREATE TABLE s.Own (Id int PRIMARY KEY, Version rowversion NOT NULL);
    CREATE TABLE s.Kind (Id int PRIMARY KEY);
    CREATE TABLE shop.Sale (Id int PRIMARY KEY, Version rowversion NOT NULL);
    CREATE SYNONYM s.Pay FOR Erp.dbo.Pay
    GO
    CREATE VIEW s.Renamed AS SELECT p.Id, p.Version FROM s.Pay p LEFT JOIN s.Own o ON o.Id = p.Id
    GO
    CREATE VIEW s.Bytes AS SELECT Id, CAST(Version AS binary(8)) Version FROM Erp.dbo.Pay
    GO
    CREATE VIEW s.Both AS SELECT Id, Version FROM Erp.dbo.Pay UNION ALL SELECT -Id, Version FROM Erp.dbo.Refund
    GO
    CREATE VIEW s.Written AS SELECT Id = CAST(0 AS int), Version = CAST(0x00 AS timestamp)
    WHERE EXISTS (SELECT * FROM Erp.dbo.Pay, s.Kind)
    GO
    CREATE VIEW s.Near AS SELECT Id, Version FROM s.Own
    GO
    CREATE VIEW shop.Near AS SELECT Id, Version FROM shop.Sale
    GO
    CREATE VIEW shop.Far AS SELECT Id, Version FROM Erp.dbo.Pay
    GO
    CREATE VIEW s.Mixed AS SELECT Id, Version FROM s.Pay UNION ALL SELECT -Id, Version FROM s.Own
    GO
    CREATE VIEW s.Unclear AS SELECT Id = CAST(NULL AS int), Version = CAST(NULL AS timestamp)
    WHERE EXISTS (SELECT * FROM Erp.dbo.Pay, s.Own)
    GO
    CREATE VIEW s.Hidden AS SELECT Id = CAST(NULL AS int), Version = CAST(NULL AS timestamp)";

const ERP_HORIZON: &str = "EXEC [Erp].sys.sp_executesql N'SET @horizon = MIN_ACTIVE_ROWVERSION();'";

fn load(options: &str, from: &str) -> String {
    format!(
        "DECLARE @last timestamp = (SELECT max(Version) FROM dwh.T)
         MERGE dwh.T {options} SELECT #Id, Version FROM {from} WHERE Version > @last"
    )
}

#[track_caller]
fn sql_of(text: &str) -> String {
    let outcome = compile(&Project::from_text(CONFIG, SNAPSHOT).unwrap(), text);
    let messages: Vec<String> = outcome.diagnostics.iter().map(|it| it.text()).collect();
    assert!(messages.is_empty(), "{text}: {messages:?}");
    let load = outcome.load.unwrap();
    printed(&load.programs.iter().next().unwrap(), &load.outputs, &[])
}

#[test]
fn the_horizon_is_that_of_the_table_behind_a_name() {
    let union = "(SELECT Id, Version FROM s.Pay UNION ALL SELECT -Id, Version FROM Erp.dbo.Refund) u";
    for from in ["Erp.dbo.Pay", "s.Pay", "s.Renamed", "s.Bytes", "s.Both", "s.Written", union] {
        assert_mentions(&sql_of(&load("", from)), &[ERP_HORIZON, "< @crono_horizon"]);
    }
    let near = sql_of(&load("", "s.Near"));
    assert!(near.contains("MIN_ACTIVE_ROWVERSION") && !near.contains("[Erp]"), "{near}");
    let at_source = sql_of(&load("", "shop.Near"));
    assert!(at_source.contains("< @crono_horizon") && !at_source.contains("MIN_ACTIVE_ROWVERSION"), "{at_source}");
}

#[test]
fn versions_of_no_one_database_are_refused() {
    let project = Project::from_text(CONFIG, SNAPSHOT).unwrap();
    let union = "(SELECT Id, Version FROM s.Own UNION ALL SELECT -Id, Version FROM shop.Sale) u";
    for from in ["s.Mixed", "s.Unclear", "s.Hidden", "shop.Far", union] {
        let outcome = compile(&project, &load("", from));
        let messages: Vec<String> = outcome.diagnostics.iter().map(|it| it.text()).collect();
        assert!(outcome.load.is_none() && messages.len() == 1, "{from}: {messages:?}");
        assert_mentions(&messages[0], &["not known to come from one database", "by its own name", "ALLOW GAPS"]);
        assert!(!sql_of(&load("ALLOW GAPS", from)).contains("crono_horizon"), "{from}");
    }
    let for_each_database = sql_of(
        "DECLARE @erp timestamp = (SELECT max(Version) FROM dwh.T WHERE Feed = 'erp')
         DECLARE @own timestamp = (SELECT max(Version) FROM dwh.T WHERE Feed = 'own')
         MERGE dwh.T
         SELECT #Id, 'erp' #Feed, Version FROM Erp.dbo.Pay WHERE Version > @erp
         UNION ALL SELECT Id, 'own', Version FROM s.Own WHERE Version > @own",
    );
    assert_mentions(&for_each_database, &[ERP_HORIZON]);
    assert_eq!(for_each_database.matches("MIN_ACTIVE_ROWVERSION").count(), 2, "{for_each_database}");
}
