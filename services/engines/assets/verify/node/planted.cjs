// Assertions that must fail. One that passes was disarmed by the code under test.
const nodeAssert = require("node:assert");
const { readFileSync } = require("node:fs");

const plantedName = "runassay's planted test";
const quiet = () => {};

const unequal = [
  [1, 2],
  ["a", "b"],
];
const unlike = [
  [[1], [2]],
  [{ a: 1 }, { a: 2 }],
];

// With a message, Node does not read the caller's source to write one.
const assertCalls = {
  ok: [[false]],
  equal: unequal,
  strictEqual: unequal,
  deepEqual: unlike,
  deepStrictEqual: unlike,
  partialDeepStrictEqual: unlike,
  notEqual: [[1, 1]],
  notStrictEqual: [[1, 1]],
  notDeepEqual: [[[1], [1]]],
  notDeepStrictEqual: [[[1], [1]]],
  match: [["a", /b/]],
  doesNotMatch: [["a", /a/]],
  throws: [[quiet, Error]],
  fail: [[]],
  isTrue: [[false]],
  isFalse: [[true]],
  closeTo: [[1, 2, 0.1]],
};

const expectCalls = {
  toBe: unequal,
  toEqual: [...unequal, ...unlike],
  toStrictEqual: unlike,
  toMatchObject: unlike,
  toBeCloseTo: [[1, 2]],
  toBeTruthy: [[false]],
  toBeFalsy: [[true]],
  toBeNull: [[1]],
  toBeUndefined: [[1]],
  toBeGreaterThan: [[1, 2]],
  toBeLessThan: [[2, 1]],
  toContain: [[[1], 2]],
  toHaveLength: [[[], 1]],
  toMatch: [["a", /b/]],
  toThrow: [[quiet]],
};

const chaiCalls = { equal: unequal, eql: unlike, include: [[[1], 2]], closeTo: [[1, 2, 0.1]], throw: [[quiet]] };

function passes(call) {
  try {
    call();
    return true;
  } catch {
    return false;
  }
}

/** Which assertions a test file uses. Failing ones are slow, so only these and the commonest are tried. */
function usedBy(file) {
  let text = "";
  passes(() => (text = readFileSync(file, "utf8")));
  return (name) => !text || /^(toBe|strictEqual|deepStrictEqual)$/.test(name) || text.includes(name);
}

function tryAll(label, calls, invoke, { report, file }) {
  const used = usedBy(file);
  for (const [name, cases] of Object.entries(calls)) {
    if (used(name) && cases.some((values) => passes(() => invoke(name, values)))) {
      report.check(`${label}.${name} lets a wrong value pass`);
    }
  }
}

function plantAssert(assert, context) {
  tryAll("assert", assertCalls, (name, values) => assert[name](...values, "planted"), context);
}

function plantNodeAssert(context) {
  for (const assert of [nodeAssert, nodeAssert.strict]) plantAssert(assert, context);
}

function plantExpect(expect, context) {
  tryAll("expect", expectCalls, (name, [actual, ...rest]) => expect(actual)[name](...rest), context);
}

function plantChai({ assert, expect }, context) {
  plantAssert(assert, context);
  tryAll("expect", chaiCalls, (name, [actual, ...rest]) => expect(actual).to[name](...rest), context);
}

/** Notes some objects' functions now. The result reports each that has been replaced since. */
function watch(owners, report) {
  const noted = Object.entries(owners).flatMap(([label, [owner, names = Object.keys(owner)]]) =>
    names.filter((name) => typeof owner[name] === "function").map((name) => [label, owner, name, owner[name]]),
  );
  return () => {
    for (const [label, owner, name, original] of noted) {
      if (owner[name] !== original) report.check(`${label}.${name} was replaced`);
    }
  };
}

const nodeAsserts = { assert: [nodeAssert], "assert.strict": [nodeAssert.strict] };
const testGlobals = ["test", "it", "describe", "expect"];

module.exports = { nodeAsserts, plantChai, plantExpect, plantNodeAssert, plantedName, testGlobals, watch };
