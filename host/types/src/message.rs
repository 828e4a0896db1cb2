//! The limits of one MCP message, from a client or from another server.

/// The longest line. It is rmcp's limit too.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// Bounds memory: a parsed JSON value takes some fifty times the bytes of its shortest text.
pub const MAX_VALUES: usize = 500_000;

/// Estimates the number of values without parsing, by counting `,`, `[` and `{` outside strings.
pub fn has_too_many_values(json: &[u8]) -> bool {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut precedes_value = |byte: &&u8| {
        is_in_string ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        !is_in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.len() > MAX_VALUES && json.iter().filter(&mut precedes_value).count() > MAX_VALUES
}
