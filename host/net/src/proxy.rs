//! Which proxy a window has for a URL.

use toolbay_os::{Environment, variable};
use toolbay_policy::http::is_loopback;
use url::Url;

/// The proxy that a window has for a URL. There is none for this machine.
pub fn proxy<'a>(environment: &'a Environment, url: &Url) -> Option<&'a str> {
    let either_case = |name: &str| {
        variable(environment, name).or_else(|| variable(environment, &name.to_uppercase()))
    };
    let host = url.host_str()?.trim_matches(['[', ']']);
    let covers = |entry: &str| {
        let in_network =
            entry.parse::<ipnet::IpNet>().ok().zip(host.parse::<std::net::IpAddr>().ok());
        entry == "*"
            || format!(".{host}").ends_with(&format!(".{}", entry.trim_start_matches(['*', '.'])))
            || in_network.is_some_and(|(network, address)| network.contains(&address))
    };
    let is_exempt =
        either_case("no_proxy").is_some_and(|list| list.split(',').map(str::trim).any(covers));
    either_case(&format!("{}_proxy", url.scheme()))
        .or(either_case("all_proxy"))
        .filter(|_| !is_loopback(url) && !is_exempt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_windows_proxy_is_used_except_for_this_machine_and_what_it_exempts() {
        let variables = [
            ("HTTPS_PROXY", "secure"),
            ("http_proxy", "plain"),
            ("NO_PROXY", "b.example, .inner.example,192.0.2.0/25"),
        ];
        let environment = variables.map(|(name, value)| (name.into(), value.into())).into();
        for (url, expected) in [
            ("https://a.example/x", Some("secure")),
            ("http://notinner.example", Some("plain")),
            ("https://ai.inner.example", None),
            ("https://192.0.2.7:6443", None),
            ("https://192.0.2.200:6443", Some("secure")),
            ("http://localhost:1", None),
            ("http://[::1]:1", None),
        ] {
            assert_eq!(proxy(&environment, &url.parse().unwrap()), expected, "{url}");
        }
    }
}
