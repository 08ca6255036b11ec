crono::crono_merge! {
    async fn load() {
        SELECT ProductID INTO dwh.Copy FROM staging.Product
    }
}

fn main() {}
