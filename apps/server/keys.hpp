// Private keys, from PEM files.
#pragma once
#include <openssl/core_names.h>
#include <openssl/pem.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "curves.hpp"

using OpensslKey = std::shared_ptr<EVP_PKEY>;

inline Number parameter(const OpensslKey& key, const char* name) {
  BIGNUM* value = nullptr;
  Number number{};
  if (EVP_PKEY_get_bn_param(key.get(), name, &value)) {
    BN_bn2lebinpad(value, reinterpret_cast<unsigned char*>(&number), sizeof number);
  }
  return BN_clear_free(value), number;
}

inline Point public_point(const OpensslKey& key) {
  return {parameter(key, OSSL_PKEY_PARAM_EC_PUB_X), parameter(key, OSSL_PKEY_PARAM_EC_PUB_Y)};
}

struct Key {
  CurveNumber curve;
  Point point;
  // d, and modulo n both d R and R / (1 + d).
  Number d, scaled, over_successor;

  Key(const std::string& path, const Curve* curves) {
    const std::shared_ptr<BIO> file(BIO_new_file(path.c_str(), "r"), BIO_free);
    if (!file) throw std::runtime_error(path + " cannot be read.");
    const auto no_password = [](char*, int, int, void*) { return -1; };
    const OpensslKey key(PEM_read_bio_PrivateKey(file.get(), nullptr, no_password, nullptr),
                         EVP_PKEY_free);
    if (!key) {
      throw std::runtime_error(path +
                               " has no private key in PEM that is without a password. Early "
                               "releases of OpenSSL 3.0 read an SM2 key only as PKCS #8.");
    }
    char group[64] = "";
    EVP_PKEY_get_group_name(key.get(), group, sizeof group, nullptr);
    curve = group == std::string("SM2") ? SM2 : P256;
    if (curve == P256 && group != std::string("prime256v1")) {
      throw std::runtime_error(path + " has a key that is neither on P-256 nor on SM2's curve.");
    }
    const Modulus& n = curves[curve].n;
    d = parameter(key, OSSL_PKEY_PARAM_PRIV_KEY), point = public_point(key);
    const std::shared_ptr<EVP_PKEY_CTX> checker(EVP_PKEY_CTX_new(key.get(), nullptr),
                                                EVP_PKEY_CTX_free);
    const Number successor = n.plus(d, {1});
    if (EVP_PKEY_pairwise_check(checker.get()) != 1 || !n.admits(d) ||
        (curve == SM2 && !n.admits(successor))) {
      throw std::runtime_error(path + " has a key that is not valid.");
    }
    scaled = n.times(d, n.r_squared), over_successor = n.inverses({&successor, 1})[0];
  }

  ~Key() {
    for (Number* secret : {&d, &scaled, &over_successor}) OPENSSL_cleanse(secret, sizeof *secret);
  }
};
