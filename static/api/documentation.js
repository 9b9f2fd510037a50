// The API's reference, and the buttons that make and revoke a token.

const form = document.getElementById("token");
const csrf = form ? { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value } : {};

// Swagger UI's own heading would repeat the page's.
const withoutHeading = { components: { InfoContainer: () => null } };

SwaggerUIBundle({
  url: document.getElementById("schema").href,
  dom_id: "#reference",
  validatorUrl: null, // the default is a service on another host
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
  plugins: [withoutHeading],
  requestInterceptor: (request) => {
    if (request.method && request.method !== "GET") Object.assign(request.headers, csrf);
    return request;
  },
});

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { token = "", detail } = await ask(event.submitter.value);
  document.getElementById("token-news").textContent = detail ?? "It is shown only this once:";
  document.getElementById("token-text").textContent = token;
  form.querySelector("[data-copy]").hidden = !token;
});

async function ask(method) {
  try {
    const response = await fetch(form.action, { method, headers: csrf });
    return response.status === 204 ? { detail: "You have no token now." } : await response.json();
  } catch {
    return { detail: "The server did not answer. Try again." };
  }
}
