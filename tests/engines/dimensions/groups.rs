//! `DELETE AND INSERT` with `GROUP BY`.

use super::FEED;
use crate::harness::Database;

cases![each_group_of_the_source_is_replaced, a_row_leaves_its_old_group, a_watermark_may_pick_whole_groups];

const ROWS: &str = "SELECT K, Seq, V FROM dwh.T ORDER BY coalesce(K, 0), Seq";

async fn each_group_of_the_source_is_replaced(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile("DELETE AND INSERT dwh.T GROUP BY (K) SELECT K, Seq, V FROM src.Feed");
    db.feed(&load, "(1, NULL, 1, 'a', 0), (1, NULL, 2, 'b', 0), (2, NULL, 1, 'c', 0), (NULL, NULL, 1, 'd', 0)").await;
    assert_eq!(db.feed(&load, "(1, NULL, 1, 'e', 0), (NULL, NULL, 2, 'f', 0)").await, [2, 0, 3, 0, 0]);
    assert_eq!(db.feed(&load, "").await, [0; 5]);
    db.has(ROWS, "NULL|2|f; 1|1|e; 2|1|c").await;
}

async fn a_row_leaves_its_old_group(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile("DELETE AND INSERT dwh.T GROUP BY (K) MAX DELETE 2 SELECT K, #Seq, V FROM src.Feed");
    db.feed(&load, "(1, NULL, 1, 'a', 0), (1, NULL, 2, 'b', 0), (2, NULL, 3, 'c', 0)").await;
    db.feed(&load, "(2, NULL, 2, 'moved', 0)").await;
    db.has(ROWS, "1|1|a; 2|2|moved").await;
}

async fn a_watermark_may_pick_whole_groups(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(
        "DECLARE @last int = (SELECT max(Seq) FROM dwh.T)
         DELETE AND INSERT dwh.T GROUP BY (K)
         SELECT K, Seq, V FROM src.Feed WHERE K IN (SELECT f.K FROM src.Feed f WHERE f.Seq > @last)",
    );
    db.feed(&load, "(1, NULL, 1, 'a', 0), (1, NULL, 2, 'b', 0), (2, NULL, 3, 'c', 0)").await;
    db.feed(&load, "(1, NULL, 1, 'a', 0), (1, NULL, 4, 'd', 0), (2, NULL, 3, 'c', 0)").await;
    db.has(ROWS, "1|1|a; 1|4|d; 2|3|c").await;
}
