import { expect, spyOn, test } from "bun:test";
import { ErrorValues } from "../../../src/features/servers/instrument/error-values.ts";
import { until } from "../../support/until.ts";
import { PROJECT, START, Story } from "./story.ts";

test("once it has been asked, the feed takes in each error as it comes", async () => {
  const story = new Story();
  expect(await story.incidents()).toEqual([]);
  const collect = spyOn(story.feed, "collect");
  for (const [at, category] of ["KeyError", "TypeError"].entries()) {
    collect.mockClear();
    story.alert(at * 5000, category, "'mug'");
    const ready = await (await until(() => collect.mock.results[0])).value;
    expect(ready).toHaveLength(at + 1);
    expect(await story.feed.collect(PROJECT, {})).toBe(ready);
  }
});

test("values that arrive after their error was listed are in the next list", async () => {
  const story = new Story().alert(Date.now() - START, "KeyError", "no rate for this zone");
  const values = new ErrorValues(story.timeline);
  values.printed(story.timeline.events(PROJECT, { types: ["alert"] })[0]);
  const listed = async () => (await story.feed.collect(PROJECT, {}))[0].values;
  expect(await listed()).toBeUndefined();
  values.thrown({
    type: "thrown",
    name: "KeyError",
    message: "no rate for this zone",
    site: { file: "app.py", line: 3 },
    values: [{ name: "zone", value: "B" }],
  });
  expect(await listed()).toBe('zone = "B"');
});
