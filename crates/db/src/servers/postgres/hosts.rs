//! Splits a URL's hosts into single addresses. The driver would go through them itself, but under no time-out of each
//! one's own, and without telling which it reached, which a request to cancel must know.

use std::hash::{BuildHasher, RandomState};
use std::io;

use tokio::net::lookup_host;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, LoadBalanceHosts};

/// The port of the first host.
pub fn port(config: &Config) -> u16 {
    config.get_ports().first().copied().unwrap_or(5432)
}

/// Why the lists of hosts, addresses and ports do not go together, if they do not.
pub fn fault(config: &Config) -> Option<&'static str> {
    match (config.get_hosts().len(), config.get_hostaddrs().len(), config.get_ports().len()) {
        (0, 0, _) => Some("it names no host"),
        (hosts @ 1.., addresses @ 1.., _) if hosts != addresses => Some("it needs one hostaddr for each host"),
        (hosts, addresses, ports @ 2..) if ports != hosts.max(addresses) => Some("it needs one port for each host"),
        _ => None,
    }
}

/// Lets a URL's `host` and `port` settings replace those before its `?`, as libpq does. The driver has put them in
/// `all` after those of `base`.
pub fn overrule(all: &Config, base: &Config) -> Config {
    fn latest<T>(all: &[T], earlier: usize) -> &[T] {
        all.get(earlier..).filter(|later| !later.is_empty()).unwrap_or(all)
    }
    let mut config = without_hosts(all);
    for host in latest(all.get_hosts(), base.get_hosts().len()) {
        match host {
            Host::Tcp(name) => config.host(name),
            #[cfg(unix)]
            Host::Unix(folder) => config.host_path(folder),
        };
    }
    latest(all.get_ports(), base.get_ports().len()).iter().for_each(|&port| _ = config.port(port));
    all.get_hostaddrs().iter().for_each(|&address| _ = config.hostaddr(address));
    all.get_connect_timeout().into_iter().for_each(|&time| _ = config.connect_timeout(time));
    config
}

/// The settings for each host, in the order in which to try them.
pub fn each(all: &Config) -> Vec<Config> {
    let one = |at: usize| {
        let (mut config, address) = (without_hosts(all), all.get_hostaddrs().get(at).copied());
        config.port(all.get_ports().get(at).copied().unwrap_or(port(all)));
        match (all.get_hosts().get(at), address) {
            (Some(Host::Tcp(name)), _) => config.host(name),
            // The driver starts TLS only with a name to check.
            (_, Some(address)) => config.host(address.to_string()),
            // As in libpq, `sslmode` is not for a socket, on which the server never offers TLS.
            #[cfg(unix)]
            (Some(Host::Unix(folder)), None) => {
                config.host_path(folder).ssl_mode(tokio_postgres::config::SslMode::Disable)
            }
            (None, None) => &mut config,
        };
        address.into_iter().for_each(|address| _ = config.hostaddr(address));
        config
    };
    balanced((0..all.get_hosts().len().max(all.get_hostaddrs().len())).map(one), all)
}

/// The settings for each address of one host.
pub async fn addresses(host: Config) -> io::Result<Vec<Config>> {
    let ([Host::Tcp(name)], []) = (host.get_hosts(), host.get_hostaddrs()) else { return Ok(vec![host]) };
    let found = lookup_host((name.as_str(), port(&host))).await?;
    Ok(balanced(found.map(|address| host.clone().hostaddr(address.ip()).clone()), &host))
}

fn balanced(choices: impl Iterator<Item = Config>, by: &Config) -> Vec<Config> {
    let mut choices = Vec::from_iter(choices);
    if by.get_load_balance_hosts() == LoadBalanceHosts::Random {
        choices.sort_by_cached_key(|_| RandomState::new().hash_one(0));
    }
    choices
}

/// The driver has no way to take a host out. Its own time-out is left out too, since it covers no login.
fn without_hosts(all: &Config) -> Config {
    let mut config = Config::new();
    config
        .ssl_mode(all.get_ssl_mode())
        .ssl_negotiation(all.get_ssl_negotiation())
        .channel_binding(all.get_channel_binding())
        .target_session_attrs(all.get_target_session_attrs())
        .load_balance_hosts(all.get_load_balance_hosts())
        .keepalives(all.get_keepalives())
        .keepalives_idle(all.get_keepalives_idle());
    all.get_keepalives_interval().into_iter().for_each(|time| _ = config.keepalives_interval(time));
    all.get_keepalives_retries().into_iter().for_each(|count| _ = config.keepalives_retries(count));
    all.get_tcp_user_timeout().into_iter().for_each(|&time| _ = config.tcp_user_timeout(time));
    all.get_user().into_iter().for_each(|user| _ = config.user(user));
    all.get_password().into_iter().for_each(|password| _ = config.password(password));
    all.get_dbname().into_iter().for_each(|name| _ = config.dbname(name));
    all.get_options().into_iter().for_each(|options| _ = config.options(options));
    all.get_application_name().into_iter().for_each(|name| _ = config.application_name(name));
    config
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_has_its_own_port_and_every_other_setting() {
        let rest = "user=u password=p dbname=d options=-v application_name=n sslmode=require sslnegotiation=direct \
                    channel_binding=require target_session_attrs=read-write keepalives=0 keepalives_idle=7 \
                    keepalives_interval=8 keepalives_retries=9 tcp_user_timeout=10";
        let config = |hosts: &str| format!("{hosts} {rest}").parse::<Config>().unwrap();
        assert_eq!(each(&config("host=a,b port=1,2")), [config("host=a port=1"), config("host=b port=2")]);
        assert_eq!(each(&config("hostaddr=::1")), [config("host=::1 hostaddr=::1 port=5432")]);
        assert!(["host=a,b port=1,2,3", "host=a,b hostaddr=::1", ""].iter().all(|own| fault(&config(own)).is_some()));
    }
}
