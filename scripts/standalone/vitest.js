// What a bundled test file gets for "vitest": Vitest's own runner, matchers and spies, without Vite.
import * as matchers from "@vitest/expect";
import { getCurrentTest } from "@vitest/runner";
import * as spies from "@vitest/spy";

export { afterAll, afterEach, beforeAll, beforeEach, describe, it, onTestFinished, test } from "@vitest/runner";

const { chai } = matchers;
chai.use(matchers.JestExtend).use(matchers.JestChaiExpect).use(matchers.JestAsymmetricMatchers);

export const expect = (value, message) => chai.expect(value, message).withTest(getCurrentTest());
Object.assign(expect, chai.expect, globalThis[matchers.ASYMMETRIC_MATCHERS_OBJECT], {
  getState: () => matchers.getState(expect),
  extend: (custom) => chai.expect.extend(expect, custom),
  soft: (value, message) => expect(value, message).withContext({ soft: true }),
  unreachable: (message) => chai.assert.fail(message),
});
matchers.setState({}, expect);
expect.extend(matchers.customMatchers);
globalThis[matchers.GLOBAL_EXPECT] = expect;

export const { assert } = chai;
export const vi = spies;
