import assert from "node:assert/strict";
import { test } from "node:test";
import { discounted } from "../price.js";

test("takes off a percentage", () => {
  assert.equal(discounted(1000, 10), 900);
});

test("rounds a small fraction down", () => {
  assert.equal(discounted(999, 10), 899);
});

test("rounds half up", () => {
  assert.equal(discounted(995, 10), 896);
});
