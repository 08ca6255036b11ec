//! Bytes as choices in a small grammar, so that most inputs get past the parser.

use crono_core::functions::Function;

/// A column of each type.
pub const TABLE: &str = "CREATE TABLE Every (ID int PRIMARY KEY, A bit, B tinyint, C bigint NOT NULL, D decimal(9,2), \
    E decimal(38,30), F money, G float, H real, I char(3), J varchar(8000), K nvarchar(20) COLLATE Latin1_General_BIN, \
    L nvarchar(max), M text, N binary(4), O varbinary(max), P date, Q time(3), R datetime, S smalldatetime, \
    T datetime2(7), U datetimeoffset, V uniqueidentifier, W rowversion, X xml)";

/// The choices for each `?letter`, between bars. The first is taken once the bytes run out, and ends.
fn choices(hole: char) -> &'static str {
    match hole {
        'B' => {
            "?L|?P|?P|?P|DECLARE @v ?t = ?v; ?B|ASSERT NOT EXISTS OR RAISE 'no' ?q; ?B|?q|WITH w AS (?q) ?L|\
            DECLARE @v timestamp = (SELECT max(Y) FROM Loaded); MERGE INCREMENTAL Loaded SELECT ?n Y FROM Every WHERE ?n > @v"
        }
        'P' => {
            "?H DECLARE @v ?t, @n int = 0; DECLARE @t TABLE (ID int, Y ?t); ?S; ?S; ?L|\
            ?H DECLARE @v datetime2, @n int; CREATE TABLE #t (ID int ?k, Y ?t ?k); DECLARE @t TABLE (ID int, Y int); ?S; ?S; ?S; ?L|\
            ?H DECLARE @v datetime2, @n int; SELECT @v = max(Y) FROM Loaded; SELECT ID, T Y INTO #t FROM Every WHERE T > @v; \
            ?S; ?S; ?V SELECT #ID, Y FROM #t; ?S"
        }
        'H' => {
            "|CREATE PROCEDURE Fill AS|CREATE OR ALTER PROC dbo.Fill (@p int = ?l, @q ?t = ?l OUTPUT) WITH EXECUTE AS OWNER AS|\
            USE Warehouse\nGO\nDROP PROC Fill\nGO\nALTER PROC Fill AS SET NOCOUNT ON|ALLOW SHARED"
        }
        'S' => {
            "PRINT ?x|?S ?S|?S; ?S|?L|?W|?W|?W|SET @v = ?x|SET @n += ?x|SELECT @n = ID, @v = ?n FROM ?f|\
            SELECT @v = max(Y) FROM ?T|SELECT TOP 1 @v = Y FROM ?T ORDER BY ID|DECLARE @w ?t = ?x|\
            IF ?i ?S|IF ?i BEGIN ?S END ELSE ?S|BEGIN TRY ?S END TRY BEGIN CATCH ?S END CATCH|\
            BEGIN TRAN ?S; COMMIT|ROLLBACK|RETURN|RETURN ?x|THROW|THROW 50000, ?l, 1|RAISERROR('%s %d', ?l, 1, @v, @n)|\
            SELECT ID, ?v Y INTO #u FROM ?f|DROP TABLE IF EXISTS #t, #u|IF OBJECT_ID('tempdb..#u') IS NOT NULL DROP TABLE #u|\
            CREATE UNIQUE INDEX i ON #t (Y)|SET IDENTITY_INSERT ?T ON|SELECT ?x, ?x|EXEC @n = dbo.Other @v OUTPUT, ?l|\
            ASSERT EXISTS OR RAISE 'no' SELECT 1 FROM ?T"
        }
        'W' => {
            "INSERT ?T (ID, Y) VALUES (@n, ?x)|INSERT ?T SELECT ID, ?v FROM ?f|TRUNCATE TABLE ?T|DELETE ?T WHERE Y <= @v|\
            DELETE TOP (?x) ?T ?U|UPDATE ?T SET Y = ?x ?U|UPDATE t SET Y = ?n ?U FROM ?T t JOIN Every e ON e.ID = t.ID|\
            INSERT Every (ID, C) ?U SELECT ID, 1 FROM ?T|?V SELECT #ID, Y FROM ?T WHERE Y > @v|?M ?U|\
            INSERT ?T (ID) SELECT ID FROM (?M OUTPUT $action A, s.ID) m WHERE A = 'UPDATE'"
        }
        'M' => {
            "MERGE ?T t USING (?q) s ON t.ID = s.ID WHEN MATCHED THEN UPDATE SET Y = s.Y \
            WHEN NOT MATCHED THEN INSERT (ID, Y) VALUES (s.ID, DEFAULT)|\
            MERGE Every t USING ?T s ON t.ID = s.ID WHEN NOT MATCHED BY SOURCE THEN DELETE"
        }
        'T' => "#t|#t|#t|@t|#u|Loaded",
        'U' => "|OUTPUT inserted.ID INTO ?T (ID)|OUTPUT deleted.ID, ?x INTO ?T|OUTPUT inserted.*",
        'k' => "|PRIMARY KEY|NOT NULL|UNIQUE|IDENTITY(2, 3)|DEFAULT ?l",
        'i' => "@n > 0|@v IS NULL|?x = ?x|EXISTS (?q)|NOT EXISTS (SELECT 1 FROM ?T)",
        'x' => {
            "@n|@v|?l|@@ROWCOUNT|@@TRANCOUNT|SCOPE_IDENTITY()|ERROR_MESSAGE()|XACT_STATE()|OBJECT_NAME(@@PROCID)|\
            getdate()|(SELECT max(Y) FROM ?T)|isnull(?x, ?x)"
        }
        'L' => {
            "?V SELECT #ID, ?v Y ?o FROM ?f|?V SELECT #ID, ?v Y ?t ?o, ?v Z ?o FROM ?f WHERE ?c|?V SELECT #ID, Y ?q|\
            INSERT ALL Loaded ?q|UPDATE Every SET ?n = ?v WHERE ?c|DELETE e FROM ?f WHERE ?c|\
            INSERT INTO Every (ID, C, ?n) VALUES (1, 2, ?v)|INSERT INTO Every (ID, C) ?q|\
            MERGE Every e USING (?q) s ON e.ID = s.ID WHEN MATCHED AND ?c THEN UPDATE SET ?n = Y \
            WHEN NOT MATCHED THEN INSERT (ID, C) VALUES (s.ID, Y) WHEN NOT MATCHED BY SOURCE THEN DELETE"
        }
        'V' => {
            "MERGE Loaded|MERGE CLONE Loaded(Sid) ?O|MERGE UPSERT Loaded ?O|MERGE HISTORY Loaded(Sid) ?O|\
            MERGE SOFT DELETE Loaded ?O|MERGE UPDATE Loaded ?O|INSERT IF NEW Loaded ?O|DELETE AND INSERT Loaded ?O|\
            TRUNCATE AND INSERT Loaded|UPDATE Loaded ?O|DELETE Loaded|MERGE CLONE Every"
        }
        'O' => {
            "|CLOSE ABSENT|CHANGES ONLY|ALLOW EMPTY ?O|MAX DELETE 5 PERCENT ?O|PARTITION (ID > ?l) ?O|NO_ALTER|NO_AUDIT"
        }
        'o' => "|NOT NULL|UNIQUE|NONUNIQUE|OVERWRITE|UNTRACKED|REFERENCES Every",
        'q' => {
            "SELECT ID, ?v Y FROM ?f|SELECT DISTINCT ID, ?v Y FROM ?f WHERE ?c|?q UNION ALL ?q|(?q) EXCEPT ?q|\
            SELECT TOP 3 ID, ?v Y FROM ?f ORDER BY ?v|SELECT TOP 1 OVER (PARTITION BY ?v ORDER BY ?v) ID, ?v Y FROM ?f|\
            SELECT TOP 2 WITH TIES ID, ?v Y FROM ?f ORDER BY 2|SELECT ID, ?v Y FROM ?f GROUP BY ID, ?v HAVING ?c|\
            SELECT ID, Y WHERE Y > ?l ?q|?q ORDER BY Y OFFSET ?l ROWS|COMBINE BY ID a (?q), MATERIALIZE b (SELECT ID FROM ?f)|\
            WITH w AS (?q UNION ALL SELECT w.ID, Y FROM w JOIN Every e ON ?c) SELECT ID, Y FROM w|\
            SELECT * FROM (VALUES (1, ?l), (2, ?l)) v (ID, Y)"
        }
        'f' => {
            "Every e|Every FILTER (?c) e|Every MATERIALIZE e|?f CALCULATE (?v Z)|?f ?j JOIN (SELECT ID I2, Y Z ?q) j ON ?c|\
            ?f OUTER APPLY (SELECT ?v Z) a|?f CHECK SNOWFLAKE|?f SEMI JOIN Loaded l USING ID|?f ANTI JOIN Past p AS OF (?v) USING ID|\
            (SELECT * FROM ?f) e|Every COLUMNS (ID, D, J, P) PIVOT (max(?n) FOR ?n IN ([1], Z)) e|\
            Every UNPIVOT (Z FOR Label IN (?n, ?n)) e|Past e CURRENT"
        }
        'j' => "|LEFT|RIGHT|FULL|SEMI|ANTI",
        'v' => {
            "?n|?l|?F|?F|?F|(?v ?a ?v)|-?n|~?v|cast(?v AS ?t)|try_cast(?v AS ?t)|convert(?t, ?v, ?s)|try_convert(?t, ?v, ?s)|\
            CASE WHEN ?c THEN ?v ELSE ?v END|CASE ?v WHEN ?v THEN ?v END|(SELECT max(Y) ?q)|`a{?v}`|\
            ?v COLLATE Latin1_General_CI_AS|?F OVER (?w)|?F WITHIN GROUP (ORDER BY ?v)"
        }
        'w' => "|ORDER BY ?v|PARTITION BY ?v ORDER BY ?v DESC|ORDER BY ?v ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
        'c' => {
            "ID = 1|?v = ?v|?v > ?v|?v IS NULL|?v BETWEEN ?v AND ?v|?v IN (?v, ?v)|?v LIKE ?v|?v LIKE ?l ESCAPE '!'|\
            NOT ?c|?c AND ?c|(?c OR ?c)|EXISTS (?q)|?v NOT IN (SELECT Y ?q)"
        }
        'n' => "ID|A|B|C|D|E|F|G|H|I|J|K|L|M|N|O|P|Q|R|S|T|U|V|W|X|Y|Z|@v|@p",
        'l' => {
            "1|0|-1|7|38|255|8001|65536|2147483647|-2147483648|9223372036854775807|99999999999999999999999999999999999999|\
            0.5|0.00000000000000000000000000000000000001|1e308|$1.5|NULL|''|' '|'12'|N'é𝄞'|'%[a-!]_!'|'[^'|'MD5'|'+14:00'|\
            '2024-02-29'|'0001-01-01'|'9999-12-31 23:59:59.9999999'|'12:30'|'2020-01-01 00:00 -14:00'|0x|0x0F1"
        }
        't' => {
            "int|bit|tinyint|bigint|decimal(1,1)|decimal(38,0)|decimal(38,38)|money|smallmoney|float|real|char(1)|\
            varchar(8000)|varchar(max)|nchar(4000)|nvarchar(30)|ntext|binary(8)|varbinary(max)|date|time(0)|datetime|\
            smalldatetime|datetime2(3)|datetimeoffset|uniqueidentifier|xml"
        }
        's' => "0|1|2|3|8|23|101|104|108|112|113|120|121|126|127",
        'd' => {
            "day|year|quarter|month|dayofyear|week|iso_week|weekday|hour|second|millisecond|microsecond|nanosecond|tzoffset"
        }
        'a' => "+|-|*|/|%|&|^",
        _ => unreachable!("no choices for ?{hole}"),
    }
}

pub fn body(bytes: &[u8]) -> String {
    let mut generator = Generator { bytes: bytes.iter(), text: String::new() };
    generator.fill("?B");
    generator.text
}

struct Generator<'a> {
    bytes: std::slice::Iter<'a, u8>,
    text: String,
}

impl Generator<'_> {
    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> T {
        let mut choices: Vec<T> = choices.into_iter().collect();
        choices.swap_remove(self.bytes.next().map_or(0, |&byte| usize::from(byte) % choices.len()))
    }

    fn fill(&mut self, template: &str) {
        let mut characters = template.chars();
        while let Some(character) = characters.next() {
            match if character == '?' { characters.next() } else { None } {
                None => self.text.push(character),
                Some('F') => self.call(),
                Some(hole) => {
                    let choice = self.pick(choices(hole).split('|'));
                    self.fill(choice);
                }
            }
        }
    }

    /// Any function, with as many of its signature's arguments as the bytes say.
    fn call(&mut self) {
        let function = self.pick(Function::all());
        let signature = function.signature();
        let parameters = &signature[function.name.len() + 1..signature.len() - 1];
        let mut arguments = Vec::new();
        for parameter in parameters.split_terminator(',') {
            arguments.push(match parameter {
                "part" if function.name.starts_with("date") => "?d",
                "condition" => "?c",
                _ => "?v",
            });
        }
        arguments.truncate(arguments.len().saturating_sub(self.pick([0, 0, 1, 2])));
        self.fill(&format!("{}({})", function.name, arguments.join(", ")));
    }
}
