// A module of its own, so that the bundler can split the library off and still see which export is meant.
export { SocksProxyAgent } from 'socks-proxy-agent';
