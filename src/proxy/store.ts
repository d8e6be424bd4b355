export const PROXY_TABLES_V1 = "CREATE TABLE proxies (id TEXT);";
