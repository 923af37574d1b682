export default ({ blobs }, { params }) => 1 + Math.min(blobs.length, params.most);
