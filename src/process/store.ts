export const PROCESS_TABLES_V1 = "CREATE TABLE processes (id TEXT);";
