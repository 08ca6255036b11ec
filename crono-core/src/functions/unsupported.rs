//! T-SQL's functions that Crono lacks, so that they are not taken for misspellings.

use crate::model::Name;

const UNSUPPORTED: &str = "approx_count_distinct approx_percentile_cont approx_percentile_disc binary_checksum \
    bit_count checksum checksum_agg col_length col_name compress context_info cursor_status date_bucket \
    datetimeoffsetfromparts decompress decryptbykey encryptbykey formatmessage get_bit \
    ident_current isjson json_array json_modify json_object json_path_exists left_shift \
    min_active_rowversion newsequentialid parsename regexp_like regexp_replace \
    regexp_substr right_shift schema_id schema_name serverproperty session_context set_bit sql_variant_property \
    string_escape sysdatetimeoffset";

pub fn is_unsupported(name: &Name) -> bool {
    UNSUPPORTED.split(' ').any(|known| name.is(known))
}
