/** The five trivial filters that every contender runs. */
export default [(x) => x + 1, (x) => x * 2, (x) => x - 3, (x) => x ^ 5, (x) => x >> 1];
