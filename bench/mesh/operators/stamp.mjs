export default (value) => ({ ...value, leftAtMs: performance.now() });
