// Requests to the server that sent this page. Each carries the token.
const TOKEN = new URLSearchParams(location.search).get("token");
const STOPPED = "stakes app is not answering. If it was stopped, start it again and open its new address.";
const BROKEN = "stakes ran into an error of its own. The terminal has the details. What you typed is kept.";

const address = (route, query = {}) => `${route}?${new URLSearchParams({ ...query, token: TOKEN })}`;

async function request(route, query, options) {
  const response = await fetch(address(route, query), options).catch(() => {
    throw new Error(STOPPED);
  });
  if (!response.ok) throw new Error(response.status === 500 ? BROKEN : await response.text());
  return response;
}

const ask = async (route, query) => (await request(route, query)).json();
const post = async (route, query, body = {}) => (await request(route, query, { method: "POST", body: JSON.stringify(body) })).json();

// By XMLHttpRequest, since fetch does not tell how far an upload is. A file that will be refused is not sent.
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
