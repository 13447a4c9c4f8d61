//! The patterns of a mail connector's `to`: an address, `*@domain`, `*@*.domain` or `*`.

use lsc_vm::wording::quoted;

pub(super) fn check_patterns(patterns: &[String]) -> Result<(), String> {
    if patterns.is_empty() {
        return Err("it needs the addresses that it may send to, as in to = [\"*@example.com\"]".into());
    }
    let is_valid = |pattern: &&String| match pattern.split_once('@') {
        Some((name, domain)) => {
            let domain = domain.strip_prefix("*.").unwrap_or(domain);
            let is_plain = |part: &str| !part.is_empty() && !part.contains(['*', '@', ' ', ',', '<']);
            (name == "*" || is_plain(name)) && is_plain(domain)
        }
        None => *pattern == "*" || pattern.starts_with("${"),
    };
    patterns.iter().find(|pattern| !is_valid(pattern)).map_or(Ok(()), |pattern| {
        Err(format!("{} in its to must be an address, *@DOMAIN or *@*.DOMAIN", quoted(pattern)))
    })
}

#[cfg(feature = "live")]
pub(super) fn allows(pattern: &str, name: &str, domain: &str) -> bool {
    let (pattern, domain) = (pattern.to_lowercase(), domain.to_lowercase());
    let Some((allowed_name, allowed_domain)) = pattern.split_once('@') else { return pattern == "*" };
    // Some servers pass mail on to a domain that the name holds.
    let is_routed = name.contains(['@', '%', '!', '"']);
    (allowed_name == name.to_lowercase() || allowed_name == "*" && !is_routed)
        && allowed_domain.strip_prefix('*').map_or(allowed_domain == domain, |ending| domain.ends_with(ending))
}
