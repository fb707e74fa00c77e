use crate::components::prelude::*;

const MODES: &[&str] = &[
    "Node",
    "RBAC",
    "Webhook",
    "ABAC",
    "AlwaysAllow",
    "AlwaysDeny",
];
const ADDRESS_TYPES: &[&str] = &[
    "InternalIP",
    "ExternalIP",
    "Hostname",
    "InternalDNS",
    "ExternalDNS",
];
const COUNT: Kind = Kind::Integer {
    min: 0,
    max: 100_000,
};

service_options! {
    "apiserver", verbosity: "v", gates: flag("feature-gates");
    /// Whether this host runs the API server.
    ENABLE: bool = ("apiserver.enable", Kind::Bool).of_host("on control planes", |host| host.node.has(Role::ControlPlane).into());
    /// The address at which the rest of the cluster reaches this API server.
    ADVERTISE_ADDRESS: IpAddr = ("apiserver.advertiseAddress", Kind::ADDRESS)
        .of_host("the node's address", |host| host.address().to_string().into()).flag("advertise-address");
    /// The address that it listens on.
    BIND_ADDRESS: IpAddr = ("apiserver.bindAddress", Kind::ADDRESS)
        .of_cluster("every address", |cluster| cluster.any_address().to_string().into()).flag("bind-address");
    /// The port that serves the API.
    SECURE_PORT: u16 = ("apiserver.securePort", Kind::PORT).default("6443").flag("secure-port");
    /// More names and addresses by which clients reach the API, for its certificate.
    EXTRA_SANS: Vec<String> = ("apiserver.extraSANs", Kind::List(&Kind::Text(Format::San)));
    /// Whether pods may ask to be privileged. Most CNI and storage plugins do.
    ALLOW_PRIVILEGED: bool = ("apiserver.allowPrivileged", Kind::Bool).default("true").flag("allow-privileged").alike();
    /// The authorizers to ask, in order.
    AUTHORIZATION_MODE: Vec<String> = ("apiserver.authorizationMode", Kind::List(&Kind::Choice(MODES)))
        .default("Node, RBAC").flag("authorization-mode").cluster_wide().sensitive();
    /// The rules for ABAC: each a Policy object, or just its `spec`.
    AUTHORIZATION_POLICY: Vec<Value> = ("apiserver.authorizationPolicy", Kind::List(&Kind::Object)).cluster_wide().sensitive();
    /// The kubeconfig of the service that the Webhook authorizer asks.
    WEBHOOK_CONFIG: Option<Credential> = ("apiserver.webhookConfig", Kind::CREDENTIAL).flag("authorization-webhook-config-file").sensitive().alike();
    /// A CSV file of static bearer tokens.
    TOKEN_AUTH_FILE: Option<Credential> = ("apiserver.tokenAuthFile", Kind::CREDENTIAL).flag("token-auth-file").sensitive().alike();
    /// Admission plugins to turn on, beyond those that Kubernetes turns on itself.
    ENABLE_ADMISSION_PLUGINS: Vec<String> = ("apiserver.enableAdmissionPlugins", Kind::List(&Kind::WORD))
        .default("NodeRestriction").flag("enable-admission-plugins").sensitive().alike();
    /// Admission plugins to turn off.
    DISABLE_ADMISSION_PLUGINS: Vec<String> = ("apiserver.disableAdmissionPlugins", Kind::List(&Kind::WORD)).flag("disable-admission-plugins").sensitive().alike();
    /// API groups and versions to turn on or off, as in `api/beta=true`.
    RUNTIME_CONFIG: Option<String> = ("apiserver.runtimeConfig", Kind::Text(Format::Pairs)).flag("runtime-config").alike();
    /// The first port that NodePort Services may take.
    FIRST_NODE_PORT: u16 = ("apiserver.nodePorts.first", Kind::PORT).default("30000").cluster_wide();
    /// The last port that NodePort Services may take.
    LAST_NODE_PORT: u16 = ("apiserver.nodePorts.last", Kind::PORT).default("32767").cluster_wide();
    /// The issuer named in service accounts' tokens. Changing it ends every token.
    SERVICE_ACCOUNT_ISSUER: String = ("apiserver.serviceAccountIssuer", Kind::LINE)
        .default("https://kubernetes.default.svc").flag("service-account-issuer").cluster_wide()
        .fixed("every service account's token would end at once",
            "Keep it. Or give `--service-account-issuer` twice in `apiserver.extraOpts`, the new one first, and list that flag in `checks.force`.");
    /// The audiences that the API accepts in a token. Unset, it accepts the issuer.
    API_AUDIENCES: Vec<String> = ("apiserver.apiAudiences", Kind::List(&Kind::LINE)).flag("api-audiences").cluster_wide();
    /// The public keys that verify service accounts' tokens.
    SERVICE_ACCOUNT_KEY_FILE: Credential = ("apiserver.serviceAccountKeyFile", Kind::CREDENTIAL).issued("service-account.pub").flag("service-account-key-file").sensitive().alike();
    /// The key that signs service accounts' tokens.
    SERVICE_ACCOUNT_SIGNING_KEY_FILE: Credential = ("apiserver.serviceAccountSigningKeyFile", Kind::CREDENTIAL)
        .issued("service-account.key").flag("service-account-signing-key-file").sensitive()
        .also_used(|host| host.get(&crate::components::controller_manager::ENABLE));
    /// The EncryptionConfiguration by which Secrets are encrypted at rest.
    ENCRYPTION_CONFIG_FILE: Credential = ("apiserver.encryptionConfigFile", Kind::CREDENTIAL)
        .issued("encryption.yaml").flag("encryption-provider-config").cluster_wide().sensitive()
        .fixed("stored Secrets are encrypted with the old key", "If the new file still holds the old key, render with `--force`.");
    /// The certificate that it serves.
    TLS_CERT_FILE: Credential = ("apiserver.tlsCertFile", Kind::CREDENTIAL).issued("apiserver.crt").flag("tls-cert-file").sensitive();
    /// That certificate's key.
    TLS_KEY_FILE: Credential = ("apiserver.tlsKeyFile", Kind::CREDENTIAL).issued("apiserver.key").flag("tls-private-key-file").sensitive();
    /// The CAs whose client certificates it admits. Every certificate of theirs gets in.
    CLIENT_CA_FILE: Credential = ("apiserver.clientCaFile", Kind::CREDENTIAL).inherits(&general::CA_FILE).flag("client-ca-file").sensitive().alike();
    /// The CAs by which it knows kubelets.
    KUBELET_CLIENT_CA_FILE: Credential = ("apiserver.kubeletClientCaFile", Kind::CREDENTIAL).inherits(&general::CA_FILE).flag("kubelet-certificate-authority").sensitive();
    /// The certificate that it shows to kubelets. Its common name must be `kube-apiserver-kubelet-client`.
    KUBELET_CLIENT_CERT_FILE: Credential = ("apiserver.kubeletClientCertFile", Kind::CREDENTIAL).issued("apiserver-kubelet-client.crt").flag("kubelet-client-certificate").sensitive();
    /// That certificate's key.
    KUBELET_CLIENT_KEY_FILE: Credential = ("apiserver.kubeletClientKeyFile", Kind::CREDENTIAL).issued("apiserver-kubelet-client.key").flag("kubelet-client-key").sensitive();
    /// Which of a node's addresses it tries first, for logs and exec.
    PREFERRED_ADDRESS_TYPES: Vec<String> = ("apiserver.preferredAddressTypes", Kind::List(&Kind::Choice(ADDRESS_TYPES)))
        .default("InternalIP, ExternalIP, Hostname").flag("kubelet-preferred-address-types");
    /// The CA by which aggregated APIs, such as metrics-server, know the API server.
    PROXY_CA_FILE: Credential = ("apiserver.proxyCaFile", Kind::CREDENTIAL).issued("front-proxy-ca.crt").flag("requestheader-client-ca-file").sensitive();
    /// The certificate that it shows to aggregated APIs. Its common name must be `front-proxy-client`.
    PROXY_CLIENT_CERT_FILE: Credential = ("apiserver.proxyClientCertFile", Kind::CREDENTIAL).issued("front-proxy-client.crt").flag("proxy-client-cert-file").sensitive();
    /// That certificate's key.
    PROXY_CLIENT_KEY_FILE: Credential = ("apiserver.proxyClientKeyFile", Kind::CREDENTIAL).issued("front-proxy-client.key").flag("proxy-client-key-file").sensitive();
    /// Whether to keep an audit log of who did what.
    AUDIT: bool = ("apiserver.audit.enable", Kind::Bool).default("false").alike();
    /// An audit Policy, over one that logs every request without its body.
    AUDIT_POLICY: Value = ("apiserver.audit.policy", Kind::Object).alike();
    /// The folder of the audit log.
    AUDIT_DIRECTORY: String = ("apiserver.audit.directory", Kind::FOLDER).default("/var/log/kubernetes").sensitive();
    /// For how many days old audit logs are kept; 0 for no limit.
    AUDIT_MAX_AGE: u32 = ("apiserver.audit.maxAge", COUNT).default("30").flag("audit-log-maxage");
    /// How many old audit logs are kept; 0 for no limit.
    AUDIT_MAX_BACKUPS: u32 = ("apiserver.audit.maxBackups", COUNT).default("10").flag("audit-log-maxbackup");
    /// At how many megabytes the audit log is rotated.
    AUDIT_MAX_SIZE: u32 = ("apiserver.audit.maxSize", COUNT).default("100").flag("audit-log-maxsize");
    /// The OpenID Connect provider through which people sign in.
    OIDC_ISSUER_URL: Option<String> = ("apiserver.oidc.issuerUrl", Kind::Text(Format::Issuer)).flag("oidc-issuer-url").sensitive().alike();
    /// The client that the provider's tokens must be meant for.
    OIDC_CLIENT_ID: Option<String> = ("apiserver.oidc.clientId", Kind::LINE).flag("oidc-client-id").sensitive().alike();
    /// The claim that holds a person's name, if not `sub`.
    OIDC_USERNAME_CLAIM: Option<String> = ("apiserver.oidc.usernameClaim", Kind::LINE).flag("oidc-username-claim").sensitive().alike();
    /// What to put before people's names, to keep them apart from others.
    OIDC_USERNAME_PREFIX: Option<String> = ("apiserver.oidc.usernamePrefix", Kind::Text(Format::Prefix)).flag("oidc-username-prefix").sensitive().alike();
    /// The claim that holds a person's groups.
    OIDC_GROUPS_CLAIM: Option<String> = ("apiserver.oidc.groupsClaim", Kind::LINE).flag("oidc-groups-claim").sensitive().alike();
    /// What to put before groups' names, to keep them apart from others.
    OIDC_GROUPS_PREFIX: Option<String> = ("apiserver.oidc.groupsPrefix", Kind::Text(Format::Prefix)).flag("oidc-groups-prefix").sensitive().alike();
    /// The CAs by which it knows the provider, if not the host's.
    OIDC_CA_FILE: Option<Credential> = ("apiserver.oidc.caFile", Kind::CREDENTIAL).flag("oidc-ca-file").sensitive().alike();
}
