use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pfas_geo::{Raster, RasterSource, Window, write_cog};
use rand::RngExt;
use tiny_http::{Header, Response, Server};

use super::albers;
use crate::common::{alone, rng};

/// Serves `file` as /dem.tif on the loopback interface. Gives the address and a count of bytes sent.
fn serve(file: Vec<u8>) -> (String, Arc<AtomicUsize>) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let (address, sent) = (
        format!("http://{}", server.server_addr()),
        Arc::new(AtomicUsize::new(0)),
    );
    let counter = Arc::clone(&sent);
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let range = request
                .headers()
                .iter()
                .find(|header| header.field.equiv("Range"));
            let range = range.and_then(|header| {
                header
                    .value
                    .as_str()
                    .strip_prefix("bytes=")?
                    .split_once('-')
            });
            let response = match range {
                _ if request.url() != "/dem.tif" => Response::from_data([]).with_status_code(404),
                None => Response::from_data(file.clone())
                    .with_header(Header::from_bytes("ETag", "\"first\"").unwrap()),
                Some((first, last)) => {
                    let (first, last) = (
                        first.parse().unwrap(),
                        last.parse::<usize>().unwrap().min(file.len() - 1),
                    );
                    let header = Header::from_bytes(
                        "Content-Range",
                        format!("bytes {first}-{last}/{}", file.len()),
                    );
                    Response::from_data(&file[first..=last])
                        .with_status_code(206)
                        .with_header(header.unwrap())
                }
            };
            if request.method() == &tiny_http::Method::Get {
                counter.fetch_add(response.data_length().unwrap(), Ordering::SeqCst);
            }
            request
                .respond(response.with_chunked_threshold(usize::MAX))
                .unwrap();
        }
    });
    (address, sent)
}

#[test]
fn a_url_is_fetched_by_window() {
    alone("export no_proxy='*'", || {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), rng(0));
        let dem = Raster::<f32>::from_fn(albers(30.0, (2048, 2048)), |_| rng.random()).unwrap();
        let path = folder.path().join("dem.tif");
        write_cog(&path, &dem, &[]).unwrap();
        let file = std::fs::read(path).unwrap();
        let (length, (address, sent)) = (file.len(), serve(file));

        let window = Window::new(1100, 600, 200, 200);
        let source = RasterSource::open(format!("{address}/dem.tif")).unwrap();
        let read = source.read_continuous(&dem.grid().sub_grid(window).unwrap());
        assert_eq!(read.unwrap(), dem.crop(window, 0.0).unwrap());
        let sent = sent.load(Ordering::SeqCst);
        assert!(sent < length / 10, "{sent} of {length} bytes");

        let stamps = pfas_geo::stamps(format!("{address}/dem.tif"));
        assert!(stamps[0].version.as_ref().unwrap().contains("first"));

        let error = RasterSource::open(format!("{address}/absent.tif"))
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("absent.tif") && error.contains("404"),
            "{error}"
        );
    });
}
