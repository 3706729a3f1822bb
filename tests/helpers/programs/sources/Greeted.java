import java.io.IOException;
import java.net.Socket;
import java.util.Scanner;

/** For each line of input, which is a host name, prints the greeting at its port 8080, or "failed". */
public class Greeted {
    public static void main(String[] arguments) {
        java.security.Security.setProperty("networkaddress.cache.ttl", "0");
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine();) {
            try (Socket socket = new Socket(lines.nextLine(), 8080)) {
                System.out.print(new String(socket.getInputStream().readAllBytes()));
            } catch (IOException error) {
                System.out.println("failed");
            }
        }
    }
}
