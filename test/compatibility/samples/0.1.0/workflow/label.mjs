export default async ({ n }, { params }) => `${params.label} ${n * params.by}`;
