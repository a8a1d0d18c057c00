# kubectl apply -n runassay -f deploy/examples/verify.yaml
# kubectl wait -n runassay --for=condition=Finished run/fix-rounding
apiVersion: runassay.dev/v1alpha1
kind: Run
metadata:
  name: fix-rounding
spec:
  verify:
    source:
      files:
        price.js: |
          exports.toCents = (price) => Math.floor(price * 100);
        price.test.js: |
          const assert = require("node:assert");
          const { test } = require("node:test");
          const { toCents } = require("./price.js");

          test("keeps whole cents", () => assert.equal(toCents(2), 200));
          test("rounds half up", () => assert.equal(toCents(0.125), 13));
    patch: |
      --- a/price.js
      +++ b/price.js
      @@ -1 +1 @@
      -exports.toCents = (price) => Math.floor(price * 100);
      +exports.toCents = (price) => Math.round(price * 100);
    test: [node, --test]
