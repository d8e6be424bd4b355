import { type Fiber, functionOf, hooksOf, nameOf } from "../debug/react.ts";
import { contextsOf } from "../debug/renders.ts";
import { type Made, writtenAs } from "../ui/pick/react-element.ts";
import { addRender, type Described, renewedProps, type Wasted } from "./wasted-renders.ts";

const PERFORMED_WORK = 1;
const MAX_FIBERS = 20_000;

type Timed = Fiber &
  Made & { actualDuration?: number; _debugSource?: { fileName: string; lineNumber: number } };

/** Notes the outermost components of a commit that rendered with nothing new. Those inside them only followed. */
export function noteReactCommit(root: Fiber, found: Wasted): void {
  const waiting = [root];
  for (let count = 0; waiting.length > 0 && count < MAX_FIBERS; count++) {
    const fiber = waiting.pop() as Timed;
    const { alternate } = fiber;
    if (!alternate) continue;
    const props = fiber.flags & PERFORMED_WORK && functionOf(fiber) && needlessProps(fiber, alternate);
    if (props) {
      const describe = (): Described => ({ component: nameOf(fiber), props, clues: cluesFor(fiber) });
      if (addRender(found, fiber.type, fiber.actualDuration ?? 0, describe)) continue;
    }
    for (let child = fiber.child === alternate.child ? null : fiber.child; child; child = child.sibling)
      waiting.push(child as Fiber);
  }
}

function cluesFor(fiber: Timed): unknown[] {
  const { fileName: file, lineNumber: line } = fiber._debugSource ?? {};
  return [
    {
      component: fiber._debugOwner ? nameOf(fiber._debugOwner as Fiber) : undefined,
      file,
      line,
      ...writtenAs(fiber),
    },
  ];
}

/** The props that are new objects with the old content. Nothing, if the render had a reason. */
function needlessProps(now: Fiber, before: Fiber): string[] | undefined {
  const [is, was] = [now.memoizedProps ?? {}, before.memoizedProps ?? {}];
  // With the very same props, an update of its own made it render.
  if (is === was) return undefined;
  const stateOf = (fiber: Fiber): unknown[] => [
    ...(fiber.memoizedState ? hooksOf(fiber) : []).flatMap(({ kind, value }) =>
      kind === "state" || kind === "store" ? [value] : [],
    ),
    ...contextsOf(fiber).map(([, value]) => value),
  ];
  const old = stateOf(before);
  if (stateOf(now).some((value, at) => !Object.is(value, old[at]))) return undefined;
  return renewedProps(is, was);
}
