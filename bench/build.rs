fn main() {
    crono_core::build();
}
