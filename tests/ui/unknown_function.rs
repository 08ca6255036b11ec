crono::crono_query! {
    async fn rows() {
        SELECT uper(Name) Loud, checksum(ListPrice) Price FROM staging.Product
    }
}

fn main() {}
