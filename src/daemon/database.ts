import { Database } from "bun:sqlite";
import { existsSync, renameSync } from "node:fs";
import { INBOX_TABLES_V1 } from "../inbox/store.ts";
import { PROCESS_TABLES_V1 } from "../process/store.ts";
import { codeOf, Failure, messageOf } from "../protocol/failure.ts";
import { PROXY_TABLES_V1 } from "../proxy/store.ts";

/** Step n takes a database from version n to n + 1. A released step is never edited. */
const MIGRATIONS: readonly string[] = [[PROCESS_TABLES_V1, PROXY_TABLES_V1, INBOX_TABLES_V1].join("\n")];

export interface OpenedDatabase {
  database: Database;
  /** What the user should be told about a file that had to be set aside. */
  notice?: string;
}

export function openDatabase(path: string): OpenedDatabase {
  try {
    return { database: openAndMigrate(path) };
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (!/^SQLITE_(?:CORRUPT|NOTADB)/.test(codeOf(error) ?? "")) {
      throw new Failure(
        `Cannot open ${path} (${messageOf(error)}). Check the disk's free space and the file's rights.`,
      );
    }
  }
  const aside = `${path}.damaged-${Date.now()}`;
  for (const suffix of ["", "-wal", "-shm"]) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }
  const notice = `agnt's database was damaged, so it began a new one. The old one is kept as ${aside}.`;
  return { database: openAndMigrate(path), notice };
}

function openAndMigrate(path: string): Database {
  const database = new Database(path, { create: true, strict: true });
  try {
    const version = Number(pragma(database, "user_version"));
    if (version > MIGRATIONS.length) {
      throw new Failure(
        `${path} was written by a newer agnt (format ${version}; this one reads up to ${MIGRATIONS.length}). ` +
          "Upgrade agnt, or set AGNT_HOME to another folder.",
      );
    }
    if (pragma(database, "quick_check(1)") !== "ok")
      throw Object.assign(new Error(), { code: "SQLITE_CORRUPT" });
    database.run("PRAGMA journal_mode = WAL");
    database.transaction(() => {
      for (const step of MIGRATIONS.slice(version)) database.run(step);
      database.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
    })();
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

function pragma(database: Database, name: string): unknown {
  return database.query(`PRAGMA ${name}`).values()[0]?.[0];
}
