// Makes requests to the server that sent this page. Each carries the token.
const TOKEN = new URLSearchParams(location.search).get("token");
const STOPPED = "stakes app is not answering. If it was stopped, start it again and open its new address.";
const BROKEN = "stakes ran into an error of its own. The terminal has the details. What you typed is kept.";

// Returns a route's address, with the query and the token.
const address = (route, query = {}) => `${route}?${new URLSearchParams({ ...query, token: TOKEN })}`;

// Fetches a route and returns the response, or throws an error whose message is fit to show.
async function request(route, query, options) {
  const response = await fetch(address(route, query), options).catch(() => {
    throw new Error(STOPPED);
  });
  if (!response.ok) throw new Error(response.status === 500 ? BROKEN : await response.text());
  return response;
}

// Gets a route, and returns its JSON.
const ask = async (route, query) => (await request(route, query)).json();
// Posts JSON to a route, and returns the JSON of the reply.
const post = async (route, query, body = {}) => (await request(route, query, { method: "POST", body: JSON.stringify(body) })).json();

// Uploads a file into a box, and resolves to the reply. For a file that is too large, only its size is sent.
// It uses XMLHttpRequest, since fetch does not report the progress of an upload.
function upload(box, file) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", address("upload", { box, name: file.name, size: file.size }));
    sending.responseType = "json";
    sending.upload.onprogress = ({ loaded, total }) => (uploading = loaded < total ? ["Uploading", loaded / total] : null);
    sending.onloadend = () => {
      uploading = null;
      if (sending.response) resolve(sending.response);
      else reject(new Error(sending.status === 500 ? BROKEN : `${file.name} could not be sent. Is it a file, and is stakes app still running?`));
    };
    sending.send(file.size > Number(document.body.dataset.uploadBytes) ? null : file);
  });
}
