// With a validatorUrl, Swagger UI would send this daemon's address to a public service.
/* global SwaggerUIBundle */
SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", validatorUrl: null });
