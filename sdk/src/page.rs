//! Making a page of results that reaches the caller whole.

use serde::Serialize;

use crate::bindings::toolbay::plugin::client;

/// The size of the largest result that reaches the caller whole. The host cuts a larger one.
pub fn max_bytes() -> usize {
    // In a native test there is no host.
    if cfg!(target_family = "wasm") { client::max_result_bytes() as usize } else { usize::MAX }
}

/// The largest page that fits, of those with up to `most` items. `page` makes the one with so many.
///
/// If not even one item fits, it is the page with one item, which the host cuts.
pub fn fit<T: Serialize>(most: usize, page: impl Fn(usize) -> T) -> T {
    fit_in(max_bytes(), most, page)
}

fn fit_in<T: Serialize>(bytes: usize, most: usize, page: impl Fn(usize) -> T) -> T {
    let fits = |page: &T| serde_json::to_string(page).is_ok_and(|json| json.len() <= bytes);
    let whole = page(most);
    if most <= 1 || fits(&whole) {
        return whole;
    }
    let (mut fitting, mut too_many) = (1, most);
    while too_many - fitting > 1 {
        let count = fitting.midpoint(too_many);
        if fits(&page(count)) { fitting = count } else { too_many = count }
    }
    page(fitting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_has_as_many_items_as_fit_and_at_least_one() {
        for (bytes, most, expected) in
            [(21, 10, 10), (20, 10, 9), (8, 10, 3), (0, 10, 1), (0, 0, 0)]
        {
            assert_eq!(fit_in(bytes, most, |count| vec![0; count]).len(), expected);
        }
    }
}
