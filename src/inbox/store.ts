export const INBOX_TABLES_V1 = "CREATE TABLE messages (id TEXT);";
