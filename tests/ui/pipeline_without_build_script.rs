fn main() {
    let _ = crono::pipeline!();
    let _ = crono::test_warehouse!("schema.sql");
}
